package io.reactorrdma.client.resp.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The one timer of a connection, so that no call sets a timer of its own. Each sweep ends what is
 * overdue, and asks for the next. It also measures the server's silence. Owned by the event loop.
 */
public final class Sweeper {
  /** A sweep may read every call, so sweeps keep this far apart. */
  static final long SHORTEST_NS = MILLISECONDS.toNanos(5);

  /** The longest time between sweeps while there are calls. */
  static final long LONGEST_NS = MILLISECONDS.toNanos(250);

  private final ScheduledExecutorService loop;
  private final long periodNs;
  private final LongConsumer sweep;
  private @Nullable Future<?> timer;
  private long dueNs;
  private long sweptNs = System.nanoTime();
  private long silentNs;
  private boolean heard;
  private boolean running;

  /** Takes the client's timeout, and a sweep, which is given the {@link System#nanoTime}. */
  public Sweeper(ScheduledExecutorService loop, Duration timeout, LongConsumer sweep) {
    this.loop = loop;
    this.periodNs = Math.min(LONGEST_NS, timeout.toNanos() / 8);
    this.sweep = sweep;
  }

  public void start() {
    running = true;
  }

  public void stop() {
    running = false;
    cancelTimer();
  }

  /** Sees that a sweep is on its way, as one must be for silence to be measured. */
  public void keepSweeping() {
    if (timer == null) {
      sweepBy(System.nanoTime() + periodNs);
    }
  }

  /** As {@link #keepSweeping}, and brings the sweep forward if this call's time ends before it. */
  public void watch(Call call) {
    keepSweeping();
    sweepBy(call.sendByNs());
  }

  /** Sees that a sweep comes at about this time, or sooner. */
  public void sweepBy(long atNs) {
    if (running && (timer == null || dueNs - atNs > SHORTEST_NS)) {
      cancelTimer();
      dueNs = atNs;
      long delayNs = Math.max(SHORTEST_NS, atNs - System.nanoTime());
      timer = loop.schedule(this::onTimer, delayNs, NANOSECONDS);
    }
  }

  public void onHeard() {
    heard = true;
  }

  /** Returns how long the server had sent nothing at the last sweep. */
  public long silentNs() {
    return silentNs;
  }

  public TimeoutException silenceError() {
    return new TimeoutException(
        "the server sent nothing for " + NANOSECONDS.toMillis(silentNs) + " ms");
  }

  private void onTimer() {
    long nowNs = System.nanoTime();
    // One period at most, so that a pause of this process does not make a live server look dead.
    silentNs = heard ? 0 : silentNs + Math.min(nowNs - sweptNs, Math.max(SHORTEST_NS, periodNs));
    sweptNs = nowNs;
    heard = false;
    timer = null;
    sweep.accept(nowNs);
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }
}
