package io.reactorrdma.channel.internal.move;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * How busy a stream is, and so when it should move. A read or a write is one point, and each 4 KiB
 * in it is another. It does no I/O, and needs the time only once in {@value #BUSY_POINTS} points.
 */
final class Pace {
  /** A stream is busy if it makes so many points within {@link #BUSY_WITHIN_NS}. */
  static final int BUSY_POINTS = 32;

  private static final long BUSY_WITHIN_NS = SECONDS.toNanos(4);

  /** A younger connection may well be a short one. */
  private static final long LEAST_AGE_NS = MILLISECONDS.toNanos(100);

  private static final long IDLE_AFTER_NS = SECONDS.toNanos(10);
  private static final long FIRST_PAUSE_NS = SECONDS.toNanos(1);
  private static final long LONGEST_MISS_PAUSE_NS = SECONDS.toNanos(10);

  /** The longest pause after a failure, and how long a leg must last for the pauses to restart. */
  private static final long STEADY_NS = SECONDS.toNanos(60);

  private long points;
  private long lookAt = BUSY_POINTS;
  private long lookedNs;
  private long sampledPoints;
  private long sampledNs;
  private long activeNs;
  private double rate;
  private long notBeforeNs;
  private long movedNs;
  private long missPauseNs = FIRST_PAUSE_NS;
  private long failurePauseNs = FIRST_PAUSE_NS;

  Pace(long nowNs) {
    lookedNs = nowNs;
    sampledNs = nowNs;
    notBeforeNs = nowNs + LEAST_AGE_NS;
  }

  /** Counts a read or a write, and returns whether it is time to call {@link #shouldMove}. */
  boolean count(long bytes) {
    points += 1 + (bytes >> 12);
    return points >= lookAt;
  }

  boolean shouldMove(long nowNs) {
    boolean busy = nowNs - lookedNs <= BUSY_WITHIN_NS;
    lookedNs = nowNs;
    lookAt = points + BUSY_POINTS;
    sample(nowNs);
    return busy && nowNs - notBeforeNs >= 0;
  }

  /** Returns the recent points per second. */
  double sample(long nowNs) {
    if (nowNs - sampledNs >= LEAST_AGE_NS) {
      double latest = 1e9 * (double) (points - sampledPoints) / (double) (nowNs - sampledNs);
      rate = rate == 0 ? latest : (rate + latest) / 2;
      activeNs = points > sampledPoints ? nowNs : activeNs;
      sampledPoints = points;
      sampledNs = nowNs;
    }
    return rate;
  }

  /** Returns whether the samples show that a leg has long carried nothing. */
  boolean isIdle(long nowNs) {
    return nowNs - activeNs >= IDLE_AFTER_NS;
  }

  void onMoved(long nowNs) {
    movedNs = nowNs;
    activeNs = nowNs;
    missPauseNs = FIRST_PAUSE_NS;
  }

  /** No leg could be had. */
  void onMissed(long nowNs) {
    notBeforeNs = nowNs + missPauseNs;
    missPauseNs = Math.min(2 * missPauseNs, LONGEST_MISS_PAUSE_NS);
  }

  /** A first failure needs no pause if there is a spare path, which it says nothing about. */
  void onFailed(long nowNs, boolean hasSpare) {
    failurePauseNs = nowNs - movedNs >= STEADY_NS ? FIRST_PAUSE_NS : failurePauseNs;
    notBeforeNs = nowNs + (hasSpare && failurePauseNs == FIRST_PAUSE_NS ? 0 : failurePauseNs);
    failurePauseNs = Math.min(2 * failurePauseNs, STEADY_NS);
  }

  /** A busier stream has been given the memory, and needs time to take it. */
  void onDisplaced(long nowNs) {
    notBeforeNs = nowNs + LONGEST_MISS_PAUSE_NS;
  }
}
