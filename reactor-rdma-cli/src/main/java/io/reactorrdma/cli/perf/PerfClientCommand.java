package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.common.ByteSize;
import io.reactorrdma.cli.common.Json;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.doctor.Doctor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs a load against {@code perf server}, and prints what it measured. */
@Command(name = "client", description = "Run a load against a perf server.")
final class PerfClientCommand extends Subcommand {
  @Mixin final PerfOptions options = new PerfOptions();

  @Option(
      names = "--memlock",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Set the memlock limit and drop CAP_IPC_LOCK first. Real RDMA only.")
  @Nullable Long memlock;

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  private List<PerfPlan> plans = List.of();

  @Override
  protected void check(Usage usage) {
    plans = options.plans(usage);
  }

  @Override
  protected boolean run() throws IOException, InterruptedException {
    List<PerfReport> reports = new ArrayList<>();
    try {
      limitMemlock();
      for (PerfPlan plan : plans) {
        PerfReport report =
            PerfClient.run(
                options, plan, options.isSweep() ? line -> {} : commandLine().getErr()::println);
        if (!json) {
          print(options.isSweep() ? report.toRow(reports.isEmpty()) : report.toText());
        }
        reports.add(report);
        if (report.failure() != null) {
          throw new IOException(report.failure());
        }
      }
    } catch (IOException | RuntimeException e) {
      printJson(reports, Doctor.describe(e));
      throw e;
    }
    printJson(reports, null);
    return true;
  }

  private void printJson(List<PerfReport> reports, @Nullable String failure) {
    Map<String, @Nullable Object> fields = PerfReport.outcome(failure);
    if (options.isSweep()) {
      fields.put("results", reports.stream().map(PerfReport::toJson).toList());
    } else {
      reports.forEach(report -> fields.putAll(report.toJson()));
    }
    if (json) {
      print(Json.of(fields));
    }
  }

  private void limitMemlock() {
    if (memlock != null) {
      Usage.require(
          !PerfOptions.meansSharedMemory(options.server()),
          "Shared memory pins nothing, so --memlock does not apply; give -h the address of an RDMA device");
      Doctor.limitMemlock(memlock).block();
    }
  }
}
