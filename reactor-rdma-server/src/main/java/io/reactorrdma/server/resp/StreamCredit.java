package io.reactorrdma.server.resp;

import io.reactorrdma.resp.internal.CallFrames;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;

/**
 * Turns a caller's credit into demand on a handler's stream. It never asks for more than the caller
 * has, asks for nothing while the connection's output waits, and asks for fewer elements at a time
 * as they get larger. Thread-safe.
 */
final class StreamCredit {
  private final Calls calls;
  private final Subscription upstream;

  /** What the caller has allowed, and the handler has not yet been asked for. */
  private long unused;

  private long outstanding;

  /** The most that may be outstanding. It is 1 until the first element shows a size. */
  private long window = 1;

  private boolean subscribed;
  private boolean paused;

  StreamCredit(Calls calls, Subscription upstream, long first) {
    this.calls = calls;
    this.upstream = upstream;
    this.unused = first;
  }

  void onSubscribed() {
    synchronized (this) {
      subscribed = true;
    }
    topUp();
  }

  void add(long elements) {
    synchronized (this) {
      unused = Operators.addCap(unused, Math.max(0, elements));
    }
    topUp();
  }

  void onElement(long sizeBytes) {
    synchronized (this) {
      outstanding--;
      long fitting = Math.max(1, Calls.STREAM_BACKLOG_BYTES / sizeBytes);
      window = Math.min(fitting, Math.min(8 * window, CallFrames.STREAM_WINDOW));
    }
    topUp();
  }

  void resume() {
    synchronized (this) {
      paused = false;
    }
    topUp();
  }

  private void topUp() {
    long wanted;
    synchronized (this) {
      if (!subscribed || paused || unused == 0 || outstanding > window / 2) {
        return;
      }
      paused = !calls.hasRoom();
      wanted = paused ? 0 : Math.min(unused, window - outstanding);
      unused -= wanted;
      outstanding += wanted;
    }
    if (wanted > 0) {
      upstream.request(wanted);
    } else {
      calls.onPaused(this);
    }
  }
}
