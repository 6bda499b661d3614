package io.reactorrdma.benchmarks;

import java.io.IOException;

/** Warms a pair of JVMs up for as long as their compilers need, which differs for each of them. */
final class WarmUp {
  private static final long SLICE_MS = 500;

  /** A slice is quiet if the compilers have had less than this part of it. */
  private static final double QUIET_SHARE = 0.05;

  private static final int QUIET_SLICES = 2;

  /** Tells how much processor time the compilers have had so far. */
  interface Compilers {
    long cpuNs() throws IOException;
  }

  private WarmUp() {}

  /** Runs the trial until the compilers are quiet, and returns false if the time ran out first. */
  static boolean untilQuiet(Contender.Trial trial, Compilers compilers, long mostMs)
      throws IOException, InterruptedException {
    int quiet = 0;
    for (long leftMs = mostMs; leftMs > 0 && quiet < QUIET_SLICES; leftMs -= SLICE_MS) {
      long beforeNs = compilers.cpuNs();
      trial.run(Math.min(SLICE_MS, leftMs));
      quiet = compilers.cpuNs() - beforeNs < QUIET_SHARE * SLICE_MS * 1e6 ? quiet + 1 : 0;
    }
    return quiet == QUIET_SLICES;
  }
}
