package io.reactorrdma.connection.internal;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection's one timer, which limits first its set-up and last its drain. Owned by the loop.
 */
final class ConnectionTimer {
  private final EventLoop loop;
  private @Nullable Future<?> timer;
  private long setUpNs;

  ConnectionTimer(EventLoop loop) {
    this.loop = loop;
  }

  /** Lets the time of the set-up run on, towards a limit of which zero means none. */
  void resumeSetUp(Duration limit, Runnable onTimeout) {
    if (!limit.isZero()) {
      start(limit.toNanos() - setUpNs, onTimeout);
    }
    setUpNs -= loop.ticker().nanoTime();
  }

  void pauseSetUp() {
    setUpNs += loop.ticker().nanoTime();
    stop();
  }

  void start(long delayNs, Runnable task) {
    timer = loop.schedule(task, delayNs, TimeUnit.NANOSECONDS);
  }

  void stop() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }
}
