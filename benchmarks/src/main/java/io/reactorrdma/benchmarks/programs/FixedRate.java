package io.reactorrdma.benchmarks.programs;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Sends on a timetable, whatever has come back, and times each message from when it was due. A
 * stall therefore counts against every message that it delays. Owned by the line's loop.
 */
final class FixedRate {
  private final Tally tally = new Tally();
  private final CountDownLatch done = new CountDownLatch(1);
  private final Runnable tick = this::tick;
  private final Line line;
  private final long intervalNs;
  private final long count;
  private long startNs;
  private long sent;

  private FixedRate(Line line, long intervalNs, long count) {
    this.line = line;
    this.intervalNs = intervalNs;
    this.count = count;
  }

  static Tally run(Line line, int perSecond, long endNs) throws InterruptedException {
    long intervalNs = TimeUnit.SECONDS.toNanos(1) / perSecond;
    FixedRate load =
        new FixedRate(line, intervalNs, Math.max(1, (endNs - System.nanoTime()) / intervalNs));
    line.loop().execute(load::start);
    load.done.await();
    return load.tally;
  }

  private void start() {
    line.onEchoes = this::onEchoes;
    startNs = System.nanoTime();
    tick();
  }

  private void tick() {
    long due = Math.min(count, (System.nanoTime() - startNs) / intervalNs + 1);
    for (; sent < due; sent++) {
      line.ping();
    }
    if (sent < count) {
      // Once in each turn of the loop, which reads in between: a timer would wake too late.
      line.loop().schedule(tick, 0, TimeUnit.NANOSECONDS);
    }
  }

  private void onEchoes(int echoes) {
    long nowNs = System.nanoTime();
    for (int i = 0; i < echoes; i++) {
      tally.record(nowNs - (startNs + tally.operations * intervalNs));
    }
    if (tally.operations == count) {
      done.countDown();
    }
  }
}
