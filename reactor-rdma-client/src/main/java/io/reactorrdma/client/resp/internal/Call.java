package io.reactorrdma.client.resp.internal;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.RespEncoder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * One command and whoever awaits its reply. Once sent, it keeps its place in line even if its
 * caller has gone, so its reply cannot reach anyone else. One thread at a time owns it; any may end
 * it.
 */
public class Call implements Disposable, WaitingLine.Waiter {
  private static final byte[][] SENT = {};
  private static final AtomicIntegerFieldUpdater<Call> OVER =
      AtomicIntegerFieldUpdater.newUpdater(Call.class, "over");

  public final long startedNs = System.nanoTime();

  /** How long it may take. */
  public final long allowedNs;

  private final byte[] name;
  private final MonoSink<RespValue> sink;
  private final @Nullable CallBuffers buffers;
  private byte[][] words;
  private volatile int over;

  public Call(
      byte[][] words, @Nullable CallBuffers buffers, long allowedNs, MonoSink<RespValue> sink) {
    this.allowedNs = allowedNs;
    this.buffers = buffers;
    this.name = words[0];
    this.words = words;
    this.sink = sink;
  }

  /** Returns false if the call is over. Otherwise the caller must write it or fail it. */
  public final boolean claim() {
    return !isOver() && (buffers == null || buffers.claim());
  }

  /** Writes the command, and lets go of its words, so that they are not held until the reply. */
  public final void writeTo(RespEncoder encoder) {
    byte[][] taken = words;
    words = SENT;
    if (buffers == null) {
      encoder.writeCommand(taken);
    } else {
      buffers.write(taken, encoder);
    }
  }

  public final byte[][] words() {
    return words;
  }

  public final Context context() {
    return Context.of(sink.contextView());
  }

  public final boolean wantsBuffer() {
    return buffers != null && buffers.wantsReply;
  }

  public final boolean is(String command) {
    return Text.equalsIgnoreCase(name, command);
  }

  public final String name() {
    return Text.printable(name, 32);
  }

  public final long leftNs(long nowNs) {
    return Math.max(0, sendByNs() - nowNs);
  }

  @Override
  public final long sendByNs() {
    return startedNs + allowedNs;
  }

  @Override
  public final boolean isOver() {
    return over != 0;
  }

  @Override
  public void dispose() {
    end();
  }

  /** Ends the call with its reply, or with null for none. */
  public final void complete(@Nullable RespValue reply) {
    if (buffers != null && reply != null) {
      buffers.hold(reply);
    }
    if (reply != null && reply.isError()) {
      fail(new RespException(reply.asString()));
    } else if (end()) {
      try {
        sink.success(reply);
      } catch (Throwable thrown) {
        onThrown(thrown);
      }
    } else {
      Operators.onDiscard(reply, context());
    }
  }

  @Override
  public final void fail(Throwable error) {
    if (buffers != null) {
      buffers.releaseArguments();
    }
    if (end()) {
      try {
        sink.error(error);
      } catch (Throwable thrown) {
        onThrown(thrown);
      }
    }
  }

  @Override
  public void timeOutUnsent(String why) {
    timeOut("it was not sent, as " + why);
  }

  public final void timeOutSent() {
    timeOut("it was sent, and may have run");
  }

  /** Fails with a timeout whose message ends with {@code outcome}. */
  public final void timeOut(String outcome) {
    if (!isOver()) {
      fail(timeout(outcome));
    }
  }

  protected final TimeoutException timeout(String outcome) {
    long ms = TimeUnit.NANOSECONDS.toMillis(allowedNs + 999_999);
    return new TimeoutException(name() + " timed out after " + ms + " ms; " + outcome);
  }

  /** Marks the call as over, and returns false if it already was. */
  protected boolean end() {
    return OVER.compareAndSet(this, 0, 1);
  }

  /** Reactor lets Errors through. One caller's must not disturb the replies of others. */
  private void onThrown(Throwable thrown) {
    Settings.log.warn("A subscriber to {} threw", name(), thrown);
  }
}
