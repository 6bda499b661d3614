package io.reactorrdma.client.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * The buffers that one subscription to a call holds: its arguments until they are written, and its
 * reply until the subscriber has it. They travel here and not through Reactor's operators, which
 * may drop a value that races a cancel. However the subscription ends, what is left is released.
 * Thread-safe.
 */
public final class CallBuffers {
  final boolean wantsReply;

  /** By the index of the word. */
  private final @Nullable ByteBuf[] arguments;

  private @Nullable ByteBuf reply;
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
      encoder.writeCommand(words, arguments);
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
  synchronized void hold(RespValue value) {
    ByteBuf buffer = value instanceof RespValue.BulkString bulk ? bulk.viewedBuffer() : null;
    if (ended) {
      ReferenceCountUtil.release(buffer);
    } else {
      reply = buffer;
    }
  }

  private synchronized @Nullable ByteBuf takeReply(RespValue value) {
    ByteBuf taken = reply;
    reply = null;
    return taken != null || ended || value.isNil()
        ? taken
        : Unpooled.wrappedBuffer(value.asBytes());
  }

  private synchronized void end() {
    ended = true;
    if (!claimed) {
      releaseArguments();
    }
    ReferenceCountUtil.release(reply);
    reply = null;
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
