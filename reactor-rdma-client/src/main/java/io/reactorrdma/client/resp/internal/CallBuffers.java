package io.reactorrdma.client.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.IdentityHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * The buffers that one subscription to a call holds: its arguments until they are written (a
 * service call's until the end, as it may be sent again), and its reply or elements until the
 * subscriber has them. They travel here and not through Reactor's operators, which may drop a value
 * that races a cancel. However the subscription ends, what is left is released. Thread-safe.
 */
public final class CallBuffers {
  public final boolean wantsReply;

  /** By the index of the word. */
  private final @Nullable ByteBuf[] arguments;

  /** By the identity of their views. */
  private final IdentityHashMap<RespValue, ByteBuf> received = new IdentityHashMap<>(1);

  private boolean claimed;
  private boolean ended;

  private CallBuffers(@Nullable ByteBuf[] lent, boolean wantsReply) {
    this.wantsReply = wantsReply;
    arguments = new ByteBuf[lent.length];
    for (int i = 0; i < lent.length; i++) {
      ByteBuf buffer = lent[i];
      if (buffer != null && buffer.refCnt() == 0) {
        releaseArguments();
        throw new IllegalStateException(
            "Argument "
                + i
                + " is a buffer that has been released, so the command was not sent;"
                + " release it only after the last subscription to the call has ended");
      }
      arguments[i] = buffer == null ? null : buffer.retain();
    }
  }

  /** Tells whether an argument is a buffer that is sent as it is. A smaller one is copied. */
  static boolean isLarge(@Nullable Object argument) {
    return argument instanceof ByteBuf buffer
        && buffer.readableBytes() > RespEncoder.MAX_GATHERED_BYTES;
  }

  public static boolean anyLarge(Object[] arguments) {
    for (Object argument : arguments) {
      if (isLarge(argument)) {
        return true;
      }
    }
    return false;
  }

  /** Returns a call whose large arguments are retained for each subscription. */
  public static Mono<RespValue> forValue(
      Object[] arguments, Function<CallBuffers, Mono<RespValue>> send) {
    @Nullable ByteBuf[] lent = slices(arguments);
    return Mono.using(() -> new CallBuffers(lent, false), send, CallBuffers::end);
  }

  /** As {@link #forValue}, with the reply as a buffer that the subscriber releases. */
  public static Mono<ByteBuf> forBuffer(
      Object[] arguments, Function<CallBuffers, Mono<RespValue>> send) {
    @Nullable ByteBuf[] lent = slices(arguments);
    Mono<ByteBuf> reply =
        Mono.using(
            () -> new CallBuffers(lent, true),
            buffers ->
                send.apply(buffers)
                    // The subscriber's hook must not be given a view of a buffer that is released
                    // here.
                    .contextWrite(context -> Operators.enableOnDiscard(context, value -> {}))
                    .mapNotNull(buffers::takeReply),
            CallBuffers::end);
    return DropGuard.of(reply, CallBuffers::releaseIfLive);
  }

  /** As {@link #forValue}, for a stream. */
  public static Flux<RespValue> forValues(
      Object[] arguments, Function<CallBuffers, Flux<RespValue>> send) {
    @Nullable ByteBuf[] lent = slices(arguments);
    return Flux.using(() -> new CallBuffers(lent, false), send, CallBuffers::end);
  }

  /** As {@link #forBuffer}, for a stream. A null element is an empty buffer. */
  public static Flux<ByteBuf> forBuffers(
      Object[] arguments, Function<CallBuffers, Flux<RespValue>> send) {
    @Nullable ByteBuf[] lent = slices(arguments);
    return Flux.using(
        () -> new CallBuffers(lent, true),
        buffers ->
            send.apply(buffers)
                .contextWrite(context -> Operators.enableOnDiscard(context, value -> {}))
                .mapNotNull(
                    value -> value.isNil() ? Unpooled.EMPTY_BUFFER : buffers.takeReply(value)),
        CallBuffers::end);
  }

  /** Returns the buffer behind a value that a decoder gave as a view, or null. */
  public static @Nullable ByteBuf bufferOf(RespValue value) {
    return value instanceof RespValue.BulkString bulk ? bulk.viewedBuffer() : null;
  }

  public synchronized long argumentBytes() {
    long bytes = 0;
    for (ByteBuf argument : arguments) {
      bytes += argument == null ? 0 : argument.readableBytes();
    }
    return bytes;
  }

  /** Writes a service call's words, and keeps its buffers. Returns false if they are gone. */
  public synchronized boolean writeAfter(Runnable prefix, byte[][] words, RespEncoder encoder) {
    if (!ended) {
      prefix.run();
      encoder.writeWords(words, arguments);
    }
    return !ended;
  }

  /** Returns the words with copies of the buffers in their places, or null if those are gone. */
  public synchronized byte @Nullable [][] copyInto(byte[][] words) {
    byte[][] whole = words.clone();
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] != null) {
        whole[i] = ByteBufUtil.getBytes(arguments[i]);
      }
    }
    return ended ? null : whole;
  }

  /** A discard hook may have come first. A reply is never a pooled object, so this is safe. */
  private static void releaseIfLive(ByteBuf lost) {
    if (lost.refCnt() > 0) {
      lost.release();
    }
  }

  /**
   * Keeps the arguments for a caller that will write or release them. Returns false if the
   * subscription has ended, and the command must not be sent.
   */
  synchronized boolean claim() {
    claimed = !ended;
    return claimed;
  }

  /** Writes the command after a {@link #claim}. The encoder's sink retains what it keeps. */
  void write(byte[][] words, RespEncoder encoder) {
    try {
      encoder.startCommand(words.length);
      encoder.writeWords(words, arguments);
    } finally {
      releaseArguments();
    }
  }

  synchronized void releaseArguments() {
    for (int i = 0; i < arguments.length; i++) {
      ReferenceCountUtil.release(arguments[i]);
      arguments[i] = null;
    }
  }

  /** Takes over the buffer of a reply, if that is a view of one. */
  public synchronized void hold(RespValue value) {
    ByteBuf buffer = bufferOf(value);
    if (ended) {
      ReferenceCountUtil.release(buffer);
    } else if (buffer != null) {
      received.put(value, buffer);
    }
  }

  private synchronized @Nullable ByteBuf takeReply(RespValue value) {
    ByteBuf taken = received.remove(value);
    return taken != null || ended || value.isNil()
        ? taken
        : Unpooled.wrappedBuffer(value.asBytes());
  }

  private synchronized void end() {
    ended = true;
    if (!claimed) {
      releaseArguments();
    }
    received.values().forEach(ByteBuf::release);
    received.clear();
  }

  /** The slices fix which bytes are sent, whatever the caller later does to its indexes. */
  private static @Nullable ByteBuf[] slices(Object[] arguments) {
    @Nullable ByteBuf[] slices = new ByteBuf[arguments.length + 1];
    for (int i = 0; i < arguments.length; i++) {
      slices[i + 1] = isLarge(arguments[i]) ? ((ByteBuf) arguments[i]).slice() : null;
    }
    return slices;
  }
}
