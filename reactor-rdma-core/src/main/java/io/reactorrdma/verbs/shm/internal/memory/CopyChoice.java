package io.reactorrdma.verbs.shm.internal.memory;

/**
 * Chooses between the {@link StreamingCopy} and an ordinary one, for one sender's large messages.
 * The ordinary one is quicker if the two ends' cores share a cache, and far slower if not, and the
 * scheduler may change that at any time. So both are timed now and then. Owned by the I/O loop.
 */
public final class CopyChoice {
  /** Enough to pass through every block, so that the last copy's effect on the cache is gone. */
  private static final long STEP_BYTES = 4 << 20;

  private static final int STEPS = 128;

  // A cycle begins with these steps, and the rest use the winner.
  private static final int TIME_USUAL = 0;
  private static final int SETTLE_OTHER = 1;
  private static final int TIME_OTHER = 2;

  private boolean streamingWon;
  private int step = STEPS - 2;
  private long bytes;
  private long elapsedNs;
  private double usualNsPerByte;

  public boolean streams() {
    return streamingWon != (step == SETTLE_OTHER || step == TIME_OTHER);
  }

  /** Counts a copy that was made as {@link #streams} said. */
  public void copied(int length, long tookNs) {
    bytes += length;
    elapsedNs += tookNs;
    if (bytes < STEP_BYTES) {
      return;
    }
    // Streamed bytes cost their reader a fetch from memory too, which the sender's clock misses.
    double nsPerByte = (streams() ? 1.25 : 1) * elapsedNs / bytes;
    if (step == TIME_USUAL) {
      usualNsPerByte = nsPerByte;
    } else if (step == TIME_OTHER && nsPerByte < usualNsPerByte) {
      streamingWon = !streamingWon;
    }
    step = (step + 1) % STEPS;
    bytes = 0;
    elapsedNs = 0;
  }
}
