package io.reactorrdma.cli.doctor;

import io.reactorrdma.cli.output.Json;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Says whether real RDMA works on this host, and if not, what to do. Owned by the main thread. */
@Command(
    name = "doctor",
    description = "Check this host for real RDMA. Exits with 0 only if it is usable.")
public final class DoctorCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  @Option(names = "--json", description = "Print the findings as JSON.")
  boolean json;

  @Override
  public Integer call() {
    Diagnosis report = Objects.requireNonNull(Doctor.examine(RdmaSettings.defaults()).block());
    Objects.requireNonNull(spec)
        .commandLine()
        .getOut()
        .println(json ? Json.of(report) : report.toText());
    return report.usable() ? 0 : 1;
  }
}
