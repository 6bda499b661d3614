package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** Warms a contender's JVMs up for as long as their compilers need, which differs widely. */
final class WarmUp {
  private static final long SLICE_MS = 500;

  /** A slice is quiet if the compilers have had less than this part of it. */
  private static final double QUIET_SHARE = 0.05;

  private static final int QUIET_SLICES = 2;

  /** Tells how much processor time the compilers have had so far. */
  interface Compilers {
    long cpuNs() throws IOException;
  }

  private final Contender contender;
  private final Compilers compilers;
  private long ranMs;
  private int quietSlices;

  WarmUp(Contender contender, Compilers compilers) {
    this.contender = contender;
    this.compilers = compilers;
  }

  /**
   * Runs each until its compilers are quiet, or for {@code mostMs}. They take turns, so that they
   * meet pauses like those between their rounds.
   */
  static void inTurn(List<WarmUp> all, long mostMs) throws IOException, InterruptedException {
    for (long leftMs = mostMs; leftMs > 0; leftMs -= SLICE_MS) {
      for (WarmUp each : all) {
        if (!each.isQuiet()) {
          each.runSlice(Math.min(SLICE_MS, leftMs));
        }
      }
    }
    all.forEach(System.err::println);
  }

  private boolean isQuiet() {
    return quietSlices == QUIET_SLICES;
  }

  private void runSlice(long millis) throws IOException, InterruptedException {
    long beforeNs = compilers.cpuNs();
    contender.trial.run(millis);
    ranMs += millis;
    quietSlices = compilers.cpuNs() - beforeNs < QUIET_SHARE * millis * 1e6 ? quietSlices + 1 : 0;
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s: %s after %.1f s",
        contender.label(),
        isQuiet() ? "warm" : "still compiling",
        ranMs / 1e3);
  }
}
