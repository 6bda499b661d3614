package io.reactorrdma.benchmarks.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * A client's side of its talk with the harness. It prints {@code Ready}; then for each line {@code
 * MILLISECONDS VARIANT} it runs its load, and prints {@code Result OPERATIONS NANOSECONDS} and the
 * latency in nanoseconds at each of {@link #PERCENTILES}.
 */
public final class Rounds {
  public static final List<Double> PERCENTILES =
      List.of(0.0, 25.0, 50.0, 75.0, 90.0, 95.0, 98.0, 99.0, 99.5, 99.8, 99.9, 99.95, 99.99);

  /** Work that stops starting operations at {@code endNs}, and returns when all have finished. */
  interface Load {
    Tally run(long endNs, String variant) throws Exception;
  }

  private Rounds() {}

  /** Makes a load and runs it as told. Ends the process when the harness is done, or on failure. */
  static void follow(Callable<Load> setUp) {
    try (BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      Load load = setUp.call();
      System.out.println("Ready");
      for (String order; (order = orders.readLine()) != null; ) {
        String[] words = order.split(" ", 2);
        long startNs = System.nanoTime();
        Tally tally =
            load.run(startNs + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(words[0])), words[1]);
        System.out.println(result(tally, System.nanoTime() - startNs));
      }
    } catch (Throwable error) {
      fail(error);
    }
    System.exit(0);
  }

  /** Ends the process, from any thread: a wrong reply must never become a figure. */
  static void fail(Throwable error) {
    error.printStackTrace(System.out);
    Runtime.getRuntime().halt(1);
  }

  private static String result(Tally tally, long elapsedNs) {
    StringBuilder line = new StringBuilder("Result " + tally.operations + " " + elapsedNs);
    if (tally.latenciesNs.getTotalCount() > 0) {
      PERCENTILES.forEach(p -> line.append(' ').append(tally.latenciesNs.getValueAtPercentile(p)));
    }
    return line + tally.note;
  }
}
