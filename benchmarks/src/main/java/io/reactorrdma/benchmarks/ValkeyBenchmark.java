package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs valkey-benchmark's test of one command against a server. */
final class ValkeyBenchmark implements Counted.Tool {
  static final String LOAD = "-d 64 -c 50 -P 16";

  private static final Pattern PERCENTILE = Pattern.compile("([\\d.]+)% <= ([\\d.]+) milli");

  private final Rig rig;
  private final Path folder;
  private final CacheServer cache;
  private final String test;

  ValkeyBenchmark(Rig rig, Path folder, CacheServer cache, String test) {
    this.rig = rig;
    this.folder = folder;
    this.cache = cache;
    this.test = test;
  }

  @Override
  public Sample run(long count) throws IOException, InterruptedException {
    long commandsBefore = commandsServed();
    long serverBeforeNs = cache.server().cpuNs();
    long beforeNs = Rig.endedProgramsCpuNs();
    String report = tool("valkey-benchmark", LOAD + " -t " + test + " -n " + count);
    long clientNs = Rig.endedProgramsCpuNs() - beforeNs;
    long serverNs = cache.server().cpuNs() - serverBeforeNs;
    // The tool stops at an error reply, but does not look into any other.
    if (commandsServed() - commandsBefore < count
        || !tool("valkey-cli", "--raw GET key:__rand_int__").matches("(?s).{64}\n")) {
      throw new IOException(cache.name() + " did not serve what valkey-benchmark counted");
    }
    return parse(report).withServerCpu(serverNs).withClientCpu(clientNs);
  }

  static Sample parse(String report) throws IOException {
    long count = Long.parseLong(find(report, "(\\d+) requests completed").group(1));
    String rate = find(report, "throughput summary: (\\S+)").group(1);
    if (rate.equals("inf")) {
      return new Sample(count, 0);
    }
    MatchResult summary = find(report, "p99 +max\\s+\\S+ +\\S+ +(\\S+) +\\S+ +(\\S+)");
    // It prints no p99.9, but a step just above it.
    MatchResult tail =
        PERCENTILE
            .matcher(report)
            .results()
            .filter(step -> Double.parseDouble(step.group(1)) >= 99.9)
            .findFirst()
            .orElseThrow(() -> new IOException("No percentiles in:\n" + report));
    return new Sample(count, Math.round(count * 1e9 / Double.parseDouble(rate)))
        .withLatency(50, 1e3 * Double.parseDouble(summary.group(1)))
        .withLatency(99, 1e3 * Double.parseDouble(summary.group(2)))
        .withLatency(99.9, 1e3 * Double.parseDouble(tail.group(2)));
  }

  private long commandsServed() throws IOException, InterruptedException {
    String info = tool("valkey-cli", "INFO stats");
    return Long.parseLong(find(info, "total_commands_processed:(\\d+)").group(1));
  }

  private String tool(String program, String arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(folder.resolve(program).toString()));
    command.addAll(List.of("-h", cache.host(), "-p", cache.port(), "-a", cache.password()));
    if (cache.rdma()) {
      command.add("--rdma");
    }
    if (program.equals("valkey-cli")) {
      command.add("--no-auth-warning");
    }
    command.addAll(Rig.words(arguments));
    return rig.run(command);
  }

  private static MatchResult find(String text, String pattern) throws IOException {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    if (!matcher.find()) {
      throw new IOException("Nothing matches " + pattern + " in:\n" + text);
    }
    return matcher;
  }
}
