package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.options.ByteSize;
import io.reactorrdma.cli.options.PortNumber;
import io.reactorrdma.cli.options.TimeSpan;
import io.reactorrdma.cli.options.Usage;
import io.reactorrdma.cli.output.Json;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * Runs a load against {@code perf server}, and prints what it measured. Owned by the main thread.
 */
@Command(name = "client", sortOptions = false, description = "Run a load against a perf server.")
final class PerfClientCommand implements Callable<Integer> {
  private static final int MAX_CONNECTIONS = 4096;

  @Spec @Nullable CommandSpec spec;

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
      converter = PerfOp.Converter.class,
      description = "send, read, write, send-invalidate, atomic or stream. Default: send.")
  PerfOp op = PerfOp.SEND;

  @Option(
      names = {"-s", "--size"},
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Bytes in an operation. Default: 4KiB, and 8 for atomic.")
  @Nullable Long size;

  @Option(
      names = {"-n", "--count"},
      paramLabel = "N",
      description = "Operations on each connection. Default: 10000.")
  @Nullable Long count;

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
      converter = PerfSweep.Converter.class,
      description = "Run sizes that double, such as 64:1MiB, and print one table.")
  @Nullable PerfSweep sizes;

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

  @Option(
      names = "--memlock",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Set the memlock limit and drop CAP_IPC_LOCK first. Real RDMA only.")
  @Nullable Long memlock;

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    CommandLine command = Objects.requireNonNull(spec).commandLine();
    PerfSweep sweep = all ? PerfSweep.ALL : sizes;
    List<PerfPlan> plans;
    try {
      Usage.require(
          Stream.of(size != null, sizes != null, all).filter(given -> given).count() <= 1,
          "Choose one of --size, --sizes and --all");
      long single = size != null ? size : op == PerfOp.ATOMIC ? Long.BYTES : 4096;
      plans = (sweep == null ? List.of(single) : sweep.sizes()).stream().map(this::plan).toList();
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, e.getMessage(), e);
    }
    List<PerfReport> reports = new ArrayList<>();
    String failure = null;
    try {
      limitMemlock();
      for (int i = 0; i < plans.size() && failure == null; i++) {
        PerfReport report =
            run(plans.get(i), sweep == null ? command.getErr()::println : line -> {});
        reports.add(report);
        failure = report.failure();
        if (!json) {
          command
              .getOut()
              .println(
                  sweep == null
                      ? report.toText()
                      : (i == 0 ? PerfSweep.heading(report) + "\n" : "") + PerfSweep.row(report));
          command.getOut().flush();
        }
      }
    } catch (RuntimeException e) {
      printJson(command, reports, Doctor.describe(e));
      throw e;
    }
    printJson(command, reports, failure);
    if (failure != null) {
      throw new IOException(failure);
    }
    return 0;
  }

  private void printJson(CommandLine command, List<PerfReport> reports, @Nullable String failure) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("ok", failure == null);
    if (failure != null) {
      fields.put("error", failure);
    }
    if (all || sizes != null) {
      fields.put("results", reports.stream().map(PerfReport::toJson).toList());
    } else {
      reports.forEach(report -> fields.putAll(report.toJson()));
    }
    if (json) {
      command.getOut().println(Json.of(fields));
    }
  }

  private PerfSpan span() {
    Usage.require(count == null || duration == null, "Choose one of --count and --duration");
    Usage.require(duration == null || !duration.isZero(), "--duration must be more than 0");
    long operations = count == null ? 10_000 : count;
    Usage.require(operations >= 1 && operations <= PerfPlan.MAX_COUNT, PerfPlan.COUNT_RANGE);
    return new PerfSpan(warmUp, duration == null ? Duration.ZERO : duration, operations);
  }

  private PerfPlan plan(long bytes) {
    Usage.require(!(huge && odp), "Choose one of --huge and --odp");
    Usage.require(port != 0, "-p needs the port in the server's Ready line, not 0");
    Usage.require(
        connections >= 1 && connections <= MAX_CONNECTIONS,
        "--connections must be from 1 to " + MAX_CONNECTIONS);
    RegionSpec.Backing backing =
        huge
            ? RegionSpec.Backing.HUGE_PAGES
            : odp ? RegionSpec.Backing.ON_DEMAND : RegionSpec.Backing.PINNED;

    PerfPlan plan =
        new PerfPlan(
            op,
            backing,
            verify,
            bytes,
            depth,
            align,
            offset,
            span().plannedCount(),
            new PerfPattern(pattern));
    long heapBytes =
        op == PerfOp.STREAM ? bytes * depth * connections : verify ? bytes * connections : bytes;
    Usage.require(
        heapBytes <= Runtime.getRuntime().maxMemory() / 4,
        "The payloads would take over a quarter of the heap; lower --size, --depth or --connections, or raise -Xmx in JAVA_OPTS");
    return plan;
  }

  private void limitMemlock() {
    if (memlock != null) {
      InetAddress server = PerfCommand.address("-h", host, port).getAddress();
      Usage.require(
          !server.isLoopbackAddress() && !server.isAnyLocalAddress(),
          "Shared memory pins nothing, so --memlock does not apply; give -h the address of an RDMA device");
      Doctor.limitMemlock(memlock).block();
    }
  }

  private PerfReport run(PerfPlan plan, Consumer<String> progress) throws InterruptedException {
    InetSocketAddress server = PerfCommand.address("-h", host, port);
    InetSocketAddress local = source == null ? null : PerfCommand.address("--source", source, 0);
    try (PerfClient client = new PerfClient(plan, span(), server, local, wait)) {
      return client.run(connections, progress);
    }
  }
}
