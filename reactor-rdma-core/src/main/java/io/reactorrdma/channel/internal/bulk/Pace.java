package io.reactorrdma.channel.internal.bulk;

/**
 * Measures how quickly a rail's sends complete, so that each message can take the rail on which it
 * will arrive first. Only the time during which something is in flight counts.
 */
final class Pace {
  /** What a measurement still weighs after one more. */
  private static final double KEPT = 0.875;

  /**
   * A trial of a slow rail holds the stream up, so trials lie this many times their length apart.
   */
  private static final int TRIAL_SPACING = 20;

  private double busyNs;
  private double doneBytes;
  private long queuedBytes;
  private long busySinceNs;
  private long unusedNs;
  private boolean needsTrial = true;

  void onPosted(int bytes, long nowNs) {
    busySinceNs = queuedBytes == 0 ? nowNs : busySinceNs;
    queuedBytes += bytes;
  }

  void onCompleted(int bytes, long nowNs) {
    if (bytes > 0) {
      double kept = needsTrial ? 0 : KEPT;
      needsTrial = false;
      unusedNs = 0;
      busyNs = kept * busyNs + Math.max(1, nowNs - busySinceNs);
      doneBytes = kept * doneBytes + bytes;
      queuedBytes -= bytes;
      busySinceNs = nowNs;
    }
  }

  /** A rail that has long been unused gets a trial, or one that was slow once would get nothing. */
  void onTick(long tickNs, int messageBytes) {
    unusedNs = queuedBytes == 0 ? unusedNs + tickNs : 0;
    needsTrial |= unusedNs > Math.max((double) tickNs, TRIAL_SPACING * arrivalNs(messageBytes));
  }

  boolean needsTrial() {
    return needsTrial;
  }

  /**
   * Returns in how many nanoseconds a further message would have arrived. A rail that needs a trial
   * gets one message at once. One that has never been measured gets more only if there is no other.
   */
  double arrivalNs(int bytes) {
    if (needsTrial && queuedBytes == 0) {
      return 0;
    }
    return doneBytes == 0 ? queuedBytes * 1e9 : (queuedBytes + bytes) * busyNs / doneBytes;
  }
}
