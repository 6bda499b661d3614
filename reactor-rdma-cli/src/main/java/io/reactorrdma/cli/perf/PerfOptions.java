package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.common.ByteSize;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.TimeSpan;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.verbs.RegionSpec.Backing;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The load that {@code perf client} runs, and where. Nothing changes once they are checked. */
final class PerfOptions {
  private static final long MAX_COUNT = 1L << 40;

  @Option(
      names = {"-h", "--host"},
      paramLabel = "HOST",
      description = "The server. Default: 127.0.0.1, which means shared memory.")
  String host = "127.0.0.1";

  @Option(
      names = {"-p", "--port"},
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Its port. Default: " + PerfCommand.DEFAULT_PORT + ".")
  int port = PerfCommand.DEFAULT_PORT;

  @Option(
      names = "--op",
      paramLabel = "OP",
      description = "send, read, write, send-invalidate, atomic or stream. Default: send.")
  PerfOp op = PerfOp.SEND;

  @Option(
      names = {"-s", "--size"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Bytes in an operation. Default: 4KiB, and 8 for atomic.")
  long size = 4096;

  @Option(
      names = {"-n", "--count"},
      paramLabel = "N",
      description = "Operations on each connection. Default: 10000.")
  long count = 10_000;

  @Option(
      names = {"-D", "--duration"},
      paramLabel = "TIME",
      converter = TimeSpan.class,
      description = "Measure for this long, such as 10s, in place of --count.")
  @Nullable Duration duration;

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      converter = TimeSpan.class,
      description = "First run this long without measuring. Default: not at all.")
  Duration warmUp = Duration.ZERO;

  @Option(
      names = "--sizes",
      paramLabel = "FROM:TO",
      split = ":",
      hideParamSyntax = true,
      converter = ByteSize.class,
      description = "Run sizes that double, such as 64:1MiB, and print one table.")
  long @Nullable [] range;

  @Option(
      names = {"-a", "--all"},
      description = "The same as --sizes 2:8MiB.")
  boolean all;

  @Option(names = "--connections", paramLabel = "N", description = "Connections. Default: 1.")
  int connections = 1;

  @Option(
      names = "--depth",
      paramLabel = "N",
      description = "Operations in flight on each connection, up to 256. Default: 16.")
  int depth = 16;

  @Option(
      names = "--align",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Start each buffer at a multiple of this power of two. Default: 1.")
  long align = 1;

  @Option(
      names = "--offset",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Put the bytes this far into their buffer. Default: 0.")
  long offset;

  @Option(names = "--huge", description = "Use huge pages, on both sides.")
  boolean huge;

  @Option(names = "--odp", description = "Use on-demand paging, on both sides.")
  boolean odp;

  @Option(names = "--source", paramLabel = "ADDR", description = "Local address to connect from.")
  @Nullable String source;

  @Option(
      names = "--pattern",
      paramLabel = "PATTERN",
      description = "The bytes: random, counter, or hex to repeat such as 0xa5. Default: random.")
  String pattern = PerfPattern.RANDOM.name();

  @Option(names = "--verify", description = "Check every byte of every operation.")
  boolean verify;

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      converter = TimeSpan.class,
      description =
          "Wait this long, such as 2min, for a server that is not there yet or has stalled. Default: not at all for the first, and 30s for the second.")
  Duration wait = Duration.ZERO;

  /** Checks the options, and returns a plan for each size. */
  List<PerfPlan> plans(Usage usage) {
    usage.atMostOne("--size", "--sizes", "--all");
    usage.atMostOne("--count", "--duration");
    usage.atMostOne("--huge", "--odp");
    Usage.require(port != 0, "-p needs the port in the server's Ready line, not 0");
    Usage.require(count >= 1 && count <= MAX_COUNT, "--count must be from 1 to 2^40");
    Usage.require(duration == null || !duration.isZero(), "--duration must be more than 0");
    Usage.require(
        connections >= 1 && connections <= PerfServer.MAX_CONNECTIONS,
        "--connections must be from 1 to " + PerfServer.MAX_CONNECTIONS);
    if (all) {
      return doubling(2, 8 << 20); // As perftest does.
    } else if (range == null) {
      return List.of(plan(op == PerfOp.ATOMIC && !usage.has("--size") ? Long.BYTES : size));
    }
    Usage.require(
        range.length == 2 && range[0] >= 1 && range[0] <= range[1],
        "--sizes takes the smallest and largest size, as in 64:1MiB");
    return doubling(range[0], range[1]);
  }

  private List<PerfPlan> doubling(long from, long to) {
    LongStream below = LongStream.iterate(from, bytes -> bytes < to, bytes -> 2 * bytes);
    return LongStream.concat(below, LongStream.of(to)).mapToObj(this::plan).toList();
  }

  PerfPlan plan(long bytes) {
    Backing backing = huge ? Backing.HUGE_PAGES : odp ? Backing.ON_DEMAND : Backing.PINNED;
    PerfPlan plan =
        new PerfPlan(op, backing, verify, bytes, depth, align, offset, new PerfPattern(pattern));
    long heapBytes =
        op == PerfOp.STREAM ? bytes * depth * connections : verify ? bytes * connections : bytes;
    Usage.require(
        heapBytes <= Runtime.getRuntime().maxMemory() / 4,
        "The payloads would take over a quarter of the heap; lower --size, --depth or --connections, or raise -Xmx in JAVA_OPTS");
    return plan;
  }

  boolean isSweep() {
    return all || range != null;
  }

  InetSocketAddress server() {
    return Usage.address("-h", host, port);
  }

  static boolean meansSharedMemory(InetSocketAddress server) {
    return server.getAddress().isLoopbackAddress() || server.getAddress().isAnyLocalAddress();
  }
}
