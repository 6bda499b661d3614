package io.reactorrdma.client.resp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RespEncoder;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * One command and whoever awaits its reply. Once sent, it keeps its place in line even if its
 * caller has gone, so its reply cannot reach anyone else. One thread at a time owns it; any may
 * cancel it.
 */
final class Call implements Disposable, WaitingLine.Waiter {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);
  private static final byte[][] SENT = {};

  final long startedNs = System.nanoTime();
  private final Duration timeout;
  private final byte[] name;
  private final MonoSink<RespValue> sink;
  private final @Nullable CallBuffers buffers;
  private byte[][] words;
  private volatile boolean over;

  Call(byte[][] words, @Nullable CallBuffers buffers, Duration timeout, MonoSink<RespValue> sink) {
    this.timeout = timeout;
    this.buffers = buffers;
    this.name = words[0];
    this.words = words;
    this.sink = sink;
  }

  /** Converts a command's name and arguments to bytes. A large buffer's word is left empty. */
  static byte[][] words(String command, Object... arguments) {
    byte[][] words = new byte[arguments.length + 1][];
    words[0] = command.getBytes(UTF_8);
    for (int i = 1; i < words.length; i++) {
      Object argument = arguments[i - 1];
      if (argument instanceof byte[] bytes) {
        words[i] = bytes;
      } else if (argument instanceof CharSequence || argument instanceof Number) {
        words[i] = argument.toString().getBytes(UTF_8);
      } else if (argument instanceof RespValue.BulkString bulk) {
        words[i] = bulk.asBytes();
      } else if (argument instanceof ByteBuf buffer) {
        words[i] = CallBuffers.isLarge(buffer) ? new byte[0] : ByteBufUtil.getBytes(buffer);
      } else {
        throw new IllegalArgumentException(
            "Argument "
                + i
                + " of "
                + Text.printable(command)
                + " is "
                + (argument == null ? "null" : "a " + argument.getClass().getName())
                + "; give a String, a byte[], a ByteBuf or a number");
      }
    }
    return words;
  }

  /** Converts as {@link #words} does, and copies every buffer. */
  static byte[][] copiedWords(String command, Object... arguments) {
    byte[][] words = words(command, arguments);
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof ByteBuf buffer && CallBuffers.isLarge(buffer)) {
        words[i + 1] = ByteBufUtil.getBytes(buffer);
      }
    }
    return words;
  }

  /** Returns false if the call is over. Otherwise the caller must write it or fail it. */
  boolean claim() {
    return !over && (buffers == null || buffers.claim());
  }

  /** Writes the command, and lets go of its words, so that they are not held until the reply. */
  void writeTo(RespEncoder encoder) {
    byte[][] taken = words;
    words = SENT;
    if (buffers == null) {
      encoder.writeCommand(taken);
    } else {
      buffers.write(taken, encoder);
    }
  }

  boolean wantsBuffer() {
    return buffers != null && buffers.wantsReply;
  }

  boolean isOlderThan(Duration age, long nowNs) {
    return nowNs - startedNs >= age.toNanos();
  }

  /** Tells whether the command asks about the earlier writes of its connection. */
  boolean isWait() {
    return Text.equalsIgnoreCase(name, "WAIT") || Text.equalsIgnoreCase(name, "WAITAOF");
  }

  @Override
  public long sendByNs() {
    return startedNs + timeout.toNanos();
  }

  @Override
  public void timeOutUnsent(String why) {
    timeOut(timeout, "it was not sent, as " + why);
  }

  @Override
  public boolean isOver() {
    return over;
  }

  @Override
  public void dispose() {
    over = true;
  }

  @Override
  public boolean isDisposed() {
    return over;
  }

  void complete(RespValue reply) {
    if (buffers != null) {
      buffers.hold(reply);
    }
    if (reply.isError()) {
      fail(new RespException(reply.asString()));
    } else if (over) {
      Operators.onDiscard(reply, Context.of(sink.contextView()));
    } else {
      signal(reply, null);
    }
  }

  @Override
  public void fail(Throwable error) {
    if (buffers != null) {
      buffers.releaseArguments();
    }
    signal(null, error);
  }

  /** Fails with a timeout whose message ends with {@code outcome}. */
  void timeOut(Duration timeout, String outcome) {
    if (!over) {
      String command = Text.printable(name, 32);
      fail(
          new TimeoutException(
              command + " timed out after " + timeout.toMillis() + " ms; " + outcome));
    }
  }

  private void signal(@Nullable RespValue reply, @Nullable Throwable error) {
    // A reply goes to the sink even if a cancel has just come, since the sink then discards it.
    if (over && error != null) {
      return;
    }
    over = true;
    try {
      if (error == null) {
        sink.success(reply);
      } else {
        sink.error(error);
      }
    } catch (Throwable thrown) {
      // Reactor lets Errors through. One caller's must not disturb the replies of others.
      log.warn("A subscriber to {} threw", Text.printable(name, 32), thrown);
    }
  }
}
