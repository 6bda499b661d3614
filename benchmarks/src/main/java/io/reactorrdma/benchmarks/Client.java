package io.reactorrdma.benchmarks;

import io.reactorrdma.benchmarks.programs.Rounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One of our programs that takes orders, and the server that it loads, if any. */
final class Client {
  private final Program program;
  private final @Nullable Server server;
  private final ThreadTimes all = new ThreadTimes("");
  private final ThreadTimes compilers = new ThreadTimes("Compiler");

  Client(Program program, @Nullable Server server) {
    this.program = program;
    this.server = server;
  }

  /** Returns a trial of a program that follows {@link Rounds}. */
  Contender.Trial trial(String variant) {
    return millis -> ask(millis + " " + variant, millis, Client::parseRound);
  }

  /** Returns the identifiers of this program and of its server, which must be on this host. */
  List<Long> processes() {
    Stream<ProcessHandle> servers =
        server == null
            ? Stream.empty()
            : ProcessHandle.of(server.program().pid()).orElseThrow().children();
    return Stream.concat(Stream.of(program.pid()), servers.map(ProcessHandle::pid)).toList();
  }

  /** Gives an order, and adds both sides' processor time to the result that it brings. */
  Sample ask(String order, long dueMs, Function<String, Sample> parser)
      throws IOException, InterruptedException {
    long serverBeforeNs = server == null ? 0 : server.cpuNs();
    long beforeNs = cpuNs();
    program.tell(order);
    String result = program.await("Result", dueMs);
    long clientNs = cpuNs() - beforeNs;
    Sample sample = parser.apply(result).withClientCpu(clientNs);
    return server == null ? sample : sample.withServerCpu(server.cpuNs() - serverBeforeNs);
  }

  static Sample parseRound(String result) {
    String[] words = result.split(" ", -1);
    Sample sample = new Sample(Long.parseLong(words[0]), Long.parseLong(words[1]));
    for (int i = 2; i < words.length; i++) {
      sample.withLatency(Rounds.PERCENTILES.get(i - 2), Long.parseLong(words[i]) / 1e3);
    }
    return sample;
  }

  /** Counts as {@code benchmarks/supervise} does. */
  private long cpuNs() throws IOException, InterruptedException {
    if (!Files.exists(Path.of("/proc/" + program.pid() + "/task"))) {
      program.awaitSuccess();
    }
    return all.cpuNs(List.of(program.pid()));
  }

  /** Returns the processor time of both sides' compilers, which must be on this host. */
  long compilersNs() throws IOException {
    return compilers.cpuNs(processes());
  }
}
