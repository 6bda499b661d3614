package io.reactorrdma.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs valkey-benchmark against one server, for whole seconds. */
final class ValkeyBenchmark {

  private static final Pattern PERCENTILE = Pattern.compile("([\\d.]+)% <= ([\\d.]+) milli");

  final CacheServer cache;

  /** The lab is too slow to fill many keys in a warm-up, so on RDMA there is one. */
  final String load;

  private final Rig rig;
  private final Path folder;
  private long servedBefore;

  ValkeyBenchmark(Rig rig, Path folder, CacheServer cache) {
    this.rig = rig;
    this.folder = folder;
    this.cache = cache;
    this.load = "-d 64 -c 50 -P 16" + (cache.rdma() ? "" : " -r 100000");
  }

  /** Returns the folder of Valkey's programs. */
  static Path folder(Rig rig) throws IOException, InterruptedException {
    String folder = System.getenv("VALKEY_BIN");
    if (folder == null) {
      List<String> words = Rig.words(rig.run(List.of(rig.site.root() + "/bin/valkey-rdma")));
      folder = words.get(words.size() - 1);
    }
    return Path.of(folder);
  }

  /** Runs valkey-benchmark once, with the server's processor time for what it counted. */
  Sample load(String arguments) throws IOException, InterruptedException {
    long beforeNs = cache.server().cpuNs();
    Sample sample = parse(tool("valkey-benchmark", arguments));
    return sample.withServerCpu(cache.server().cpuNs() - beforeNs);
  }

  /** Returns a number from the server's INFO. */
  long info(String field) throws IOException, InterruptedException {
    return Long.parseLong(find(tool("valkey-cli", "INFO"), "\n" + field + ":(\\d+)").group(1));
  }

  /** Sends one command through valkey-cli, and returns what that prints. */
  String call(String command) throws IOException, InterruptedException {
    return tool("valkey-cli", command).strip();
  }

  Contender.Trial trial(String test) {
    return new Contender.Trial() {
      @Override
      public Sample run(long millis) throws IOException, InterruptedException {
        return runTest(test, (millis + 999) / 1000);
      }

      /** Each run opens 50 connections, which in the lab takes longer than a round. */
      @Override
      public int warmUpSlices() {
        return 1;
      }
    };
  }

  private Sample runTest(String test, long seconds) throws IOException, InterruptedException {
    // On RDMA its clock starts before the connections are up.
    String time = (cache.rdma() ? " --warmup 1" : "") + " --duration " + seconds;
    long serverBeforeNs = cache.server().cpuNs();
    long beforeNs = Rig.endedProgramsCpuNs();
    Sample sample = parse(tool("valkey-benchmark", load + " -t " + test + time));
    long clientNs = Rig.endedProgramsCpuNs() - beforeNs;
    long serverNs = cache.server().cpuNs() - serverBeforeNs;
    long served = info("total_commands_processed") - servedBefore;
    servedBefore += served;
    // The tool stops at an error reply, but does not look into any other.
    if (served < sample.operations
        || !call("STRLEN " + call("SCAN 0 COUNT 1000").lines().reduce("", (a, b) -> b))
            .equals("64")) {
      throw new IOException(cache.name() + " did not serve what valkey-benchmark counted");
    }
    // Processor time is that of the whole run, so it is shared among all that the run sent.
    return sample
        .with(Metric.SERVER_CPU, serverNs / 1e3 / served)
        .with(Metric.CLIENT_CPU, clientNs / 1e3 / served);
  }

  private static Sample parse(String report) throws IOException {
    long count = Long.parseLong(find(report, "(\\d+) requests completed").group(1));
    String rate = find(report, "throughput summary: (\\S+)").group(1);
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
