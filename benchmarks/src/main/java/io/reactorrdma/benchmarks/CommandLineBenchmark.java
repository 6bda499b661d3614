package io.reactorrdma.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Whole runs of {@code cli} against {@code serve}, beside itself and valkey-cli on TCP. */
final class CommandLineBenchmark {
  private static final int COMMANDS = 500_000;

  private final Rig rig;
  private final CacheServer server;
  private final Path input;
  private final Path valkey;

  private CommandLineBenchmark(Rig rig) throws IOException, InterruptedException {
    this.rig = rig;
    this.server = CacheServer.ours(rig, false);
    this.valkey = ValkeyBenchmark.folder(rig);
    this.input = Files.createTempFile("commands", ".resp");
    input.toFile().deleteOnExit();
    List<String> commands =
        IntStream.range(0, COMMANDS)
            .mapToObj(i -> "*3\r\n$3\r\nSET\r\n$6\r\n%d\r\n$5\r\nvalue\r".formatted(100_000 + i))
            .toList();
    Files.write(input, commands, US_ASCII);
  }

  static List<Comparison> start(Rig rig) throws IOException, InterruptedException {
    CommandLineBenchmark runs = new CommandLineBenchmark(rig);
    List<Comparison> rows = new ArrayList<>(runs.rows("One PING", "PING", "PONG"));
    rows.addAll(runs.rows("500,000 SETs from a file", "--pipe", "errors: 0, replies: " + COMMANDS));
    return rows;
  }

  private List<Comparison> rows(String work, String argument, String expected) throws IOException {
    List<Contender> all = new ArrayList<>();
    for (String program :
        List.of("bin/reactor-rdma cli", "bin/reactor-rdma cli --tcp", "valkey-cli")) {
      String line =
          "PATH=$1:$PATH %s -h %s -p %s -a %s %s < \"$0\""
              .formatted(program, server.host(), server.port(), server.password(), argument);
      String fabric = all.isEmpty() ? rig.site.rdmaFabric() : rig.site.tcpFabric();
      Counted runs = new Counted(1, count -> run(line, expected, count));
      all.add(new Contender(program + " (" + work + ")", fabric, runs));
    }
    return List.of(
        Comparison.higher(work, Metric.RATE, all.get(0), all.get(1), 1),
        Comparison.higher(work, Metric.RATE, all.get(0), all.get(2), 1));
  }

  private Sample run(String line, String expected, long count)
      throws IOException, InterruptedException {
    long startNs = System.nanoTime();
    for (long i = 0; i < count; i++) {
      String output = rig.run(List.of("sh", "-c", line, input.toString(), valkey.toString()));
      if (!output.contains(expected)) {
        throw new IOException("Expected '" + expected + "', but it printed:\n" + output);
      }
    }
    return new Sample(count, System.nanoTime() - startNs);
  }
}
