package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.Rounds;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** A program that follows {@link Rounds}, and the server that it loads. */
final class Client {
  private final Program program;
  private final Server server;
  private final Map<Path, Long> cpuNsByThread = new HashMap<>();

  Client(Program program, Server server) {
    this.program = program;
    this.server = server;
  }

  Contender.Trial trial(String variant) {
    return millis -> run(millis, variant);
  }

  private Sample run(long millis, String variant) throws IOException, InterruptedException {
    long serverBeforeNs = server.cpuNs();
    long beforeNs = cpuNs();
    program.tell(millis + " " + variant);
    String[] words = program.await("Result", millis).split(" ", -1);
    long serverNs = server.cpuNs() - serverBeforeNs;
    Map<Double, Double> latencyUs = new TreeMap<>();
    for (int i = 2; i < words.length; i++) {
      latencyUs.put(Rounds.PERCENTILES.get(i - 2), Long.parseLong(words[i]) / 1e3);
    }
    return new Sample(
        Long.parseLong(words[0]),
        0,
        Long.parseLong(words[1]),
        serverNs,
        cpuNs() - beforeNs,
        latencyUs);
  }

  /** Counts as {@code benchmarks/supervise} does. */
  private long cpuNs() throws IOException, InterruptedException {
    Path folder = Path.of("/proc/" + program.pid() + "/task");
    if (!Files.exists(folder)) {
      program.awaitSuccess();
    }
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(folder)) {
      for (Path thread : threads) {
        try {
          String figures = Files.readString(thread.resolve("schedstat"));
          cpuNsByThread.put(thread, Long.parseLong(figures.split(" ", -1)[0]));
        } catch (IOException ended) {
          // The thread keeps its last figure.
        }
      }
    }
    return cpuNsByThread.values().stream().mapToLong(Long::longValue).sum();
  }
}
