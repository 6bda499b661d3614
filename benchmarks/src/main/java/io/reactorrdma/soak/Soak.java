package io.reactorrdma.soak;

import io.reactorrdma.soak.Gauges.Reading;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Warms up, counts what the process holds, runs the traffic, and counts again.
 *
 * <p>Arguments: the address, the seconds to run, and the fewest connects that will do.
 */
public final class Soak {
  /** Must name a folder that no other process uses, so that its files can be counted. */
  static final String SHM_FOLDER = "reactor.rdma.shm.dir";

  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(20);
  private static final int SETTLING_SECONDS = 30;

  private Soak() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    PrintStream out = System.out;
    List<String> faults =
        run(
            arguments[0],
            Duration.ofSeconds(Long.parseLong(arguments[1])),
            Long.parseLong(arguments[2]),
            out);
    faults.forEach(fault -> out.println("FAILED: " + fault));
    out.println(faults.isEmpty() ? "PASSED" : "The soak failed");
    System.exit(faults.isEmpty() ? 0 : 1);
  }

  private static List<String> run(String host, Duration time, long fewestConnects, PrintStream out)
      throws IOException, InterruptedException {
    RdmaProvider provider =
        InetAddress.getByName(host).isLoopbackAddress() ? RdmaProvider.shm() : RdmaProvider.disni();
    out.printf("Soaking %s on %s for %d s%n", provider.name(), host, time.toSeconds());
    try (Servers servers = new Servers(host)) {
      Duration warmUp = time.compareTo(LONGEST_WARM_UP) < 0 ? time : LONGEST_WARM_UP;
      List<String> faults = failuresOf(Traffic.run(servers, warmUp, out), out);
      if (!faults.isEmpty()) {
        return faults;
      }
      List<Reading> start = settle(provider, Soak::holdsNoConnection);
      if (!holdsNoConnection(start)) {
        faults.add("connections were left over from the warm-up");
      }

      Traffic traffic = Traffic.run(servers, time, out);

      List<Reading> end = settle(provider, now -> growth(start, now).isEmpty());
      print(start, end, out);
      out.printf(
          "%,d connects and %,d checked rounds%n", traffic.connects.get(), traffic.rounds.get());
      faults.addAll(failuresOf(traffic, out));
      faults.addAll(growth(start, end));
      if (traffic.connects.get() < fewestConnects) {
        faults.add("there were fewer than %,d connects".formatted(fewestConnects));
      }
      return faults;
    }
  }

  private static List<String> failuresOf(Traffic traffic, PrintStream out) {
    traffic.failures.forEach(failure -> failure.printStackTrace(out));
    return new ArrayList<>(traffic.failures.stream().map(Throwable::toString).toList());
  }

  private static boolean holdsNoConnection(List<Reading> readings) {
    return readings.stream()
        .noneMatch(reading -> reading.name().equals(Gauges.REGISTERED) && reading.value() > 0);
  }

  /** Closing ends a moment after it returns, so this waits for a steady reading that will do. */
  private static List<Reading> settle(RdmaProvider provider, Predicate<List<Reading>> willDo)
      throws IOException, InterruptedException {
    List<Reading> last = List.of();
    for (int second = 0; second < SETTLING_SECONDS; second++) {
      Thread.sleep(1000);
      List<Reading> before = last;
      last = Gauges.read(provider);
      if (exact(last).equals(exact(before)) && willDo.test(last)) {
        break;
      }
    }
    return last;
  }

  private static List<Reading> exact(List<Reading> readings) {
    return readings.stream().filter(reading -> reading.allowance() == 0).toList();
  }

  /** Describes each count that has grown by more than its allowance. */
  static List<String> growth(List<Reading> start, List<Reading> end) {
    List<String> grown = new ArrayList<>();
    for (int i = 0; i < start.size(); i++) {
      Reading first = start.get(i);
      long last = end.get(i).value();
      if (last > first.value() + first.allowance()) {
        grown.add("%s grew from %,d to %,d".formatted(first.name(), first.value(), last));
      }
    }
    return grown;
  }

  private static void print(List<Reading> start, List<Reading> end, PrintStream out) {
    out.printf("%n%-32s %10s %10s %10s%n", "", "start", "end", "may grow");
    for (int i = 0; i < start.size(); i++) {
      Reading first = start.get(i);
      out.printf(
          "%-32s %,10d %,10d %,10d%n",
          first.name(), first.value(), end.get(i).value(), first.allowance());
    }
  }
}
