package io.reactorrdma.client.resp;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Tells a slow handler from a server that has stopped answering. While calls are running, a second
 * of silence sends a probe, and a second more makes the server suspect. Owned by the event loop,
 * except where a method says otherwise.
 */
final class Heartbeat {
  private static final long LEAST_SILENCE_SECONDS = 10;

  private final ScheduledExecutorService loop;
  private final BooleanSupplier busy;
  private final Runnable probe;
  private final Consumer<Throwable> onDead;
  private final long deadAfterSeconds;
  private volatile boolean suspect;
  private boolean beating;
  private boolean stopped;
  private boolean heard;
  private long silentSeconds;

  Heartbeat(
      ScheduledExecutorService loop,
      Duration timeout,
      BooleanSupplier busy,
      Runnable probe,
      Consumer<Throwable> onDead) {
    this.loop = loop;
    this.busy = busy;
    this.probe = probe;
    this.onDead = onDead;
    this.deadAfterSeconds = Math.max(LEAST_SILENCE_SECONDS, 3 * timeout.toSeconds());
  }

  /** Any thread. */
  boolean isSuspect() {
    return suspect;
  }

  void onHeard() {
    heard = true;
    if (suspect) {
      suspect = false;
    }
  }

  /** Reports that an answer is now due. */
  void onSent() {
    if (!beating) {
      heard = false;
      scheduleBeat();
    }
  }

  void stop() {
    stopped = true;
  }

  private void scheduleBeat() {
    beating = true;
    loop.schedule(this::beat, 1, TimeUnit.SECONDS);
  }

  private void beat() {
    beating = false;
    silentSeconds = heard ? 0 : silentSeconds + 1;
    heard = false;
    if (stopped || (silentSeconds == 0 && !busy.getAsBoolean())) {
      return;
    } else if (silentSeconds > deadAfterSeconds) {
      onDead.accept(new TimeoutException("the server sent nothing for " + silentSeconds + " s"));
      return;
    }
    suspect = silentSeconds > 1;
    scheduleBeat();
    if (silentSeconds == 1) {
      probe.run();
    }
  }
}
