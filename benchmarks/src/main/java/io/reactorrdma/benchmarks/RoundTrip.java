package io.reactorrdma.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The 64-byte round trip between two processes: shared memory beside TCP, in alternate rounds. */
public final class RoundTrip {
  private static final List<String> PERCENTILES = List.of("p50", "p99", "p99.9");

  private RoundTrip() {}

  /** Takes, optionally: the rounds, and the milliseconds to warm up and to measure in each. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    String[] plan = {"5", "6000", "4000"};
    System.arraycopy(arguments, 0, plan, 0, Math.min(plan.length, arguments.length));
    System.out.printf(
        "%d-byte round trip, one at a time; %s rounds of %s ms after %s ms of warm-up; %d cores, Java %s%n",
        PingClient.SIZE,
        plan[0],
        plan[2],
        plan[1],
        Runtime.getRuntime().availableProcessors(),
        Runtime.version());

    Map<Transport, List<long[]>> results = new EnumMap<>(Transport.class);
    for (int round = 0; round < Integer.parseInt(plan[0]); round++) {
      for (Transport transport : Transport.values()) {
        results
            .computeIfAbsent(transport, unused -> new ArrayList<>())
            .add(measure(transport, plan[1], plan[2]));
      }
    }

    System.out.println("Median of the rounds in microseconds (least to most):");
    for (int column = 0; column < PERCENTILES.size(); column++) {
      Map<Transport, Double> medians = new EnumMap<>(Transport.class);
      for (Transport transport : Transport.values()) {
        double[] sorted = microseconds(requireNonNull(results.get(transport)), column);
        double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        medians.put(transport, median);
        System.out.printf(
            Locale.ROOT,
            "%-6s %-38s %8.2f (%.2f to %.2f)%n",
            PERCENTILES.get(column),
            transport.label,
            median,
            sorted[0],
            sorted[sorted.length - 1]);
      }
      double ratio =
          requireNonNull(medians.get(Transport.TCP)) / requireNonNull(medians.get(Transport.SHM));
      System.out.printf(Locale.ROOT, "%-6s %-38s %8.1f%n", PERCENTILES.get(column), "ratio", ratio);
    }
  }

  private static double[] microseconds(List<long[]> rounds, int column) {
    return rounds.stream().mapToDouble(round -> round[column] / 1000.0).sorted().toArray();
  }

  private static long[] measure(Transport transport, String warmUpMs, String measureMs)
      throws IOException, InterruptedException {
    Process server = start(EchoServer.class, transport.name());
    try {
      Process client =
          start(PingClient.class, transport.name(), firstLine(server), warmUpMs, measureMs);
      long[] times =
          Stream.of(firstLine(client).split(" ", -1)).mapToLong(Long::parseLong).toArray();
      client.waitFor();
      return times;
    } finally {
      server.getOutputStream().close();
      server.waitFor();
    }
  }

  private static Process start(Class<?> main, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  private static String firstLine(Process process) throws IOException {
    String line = process.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new IOException("A benchmark process failed; its error is above");
    }
    return line;
  }
}
