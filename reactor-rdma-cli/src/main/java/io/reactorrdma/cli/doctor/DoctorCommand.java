package io.reactorrdma.cli.doctor;

import io.reactorrdma.cli.options.PortNumber;
import io.reactorrdma.cli.output.Json;
import io.reactorrdma.cli.perf.PeerCheck;
import io.reactorrdma.cli.perf.PerfCommand;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Says whether real RDMA works on this host, and if not, what to do. Owned by the main thread. */
@Command(
    name = "doctor",
    description = "Check this host for real RDMA. Exits with 0 only if it is usable.")
public final class DoctorCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;

  @Option(names = "--json", description = "Print the findings as JSON.")
  boolean json;

  @Option(
      names = "--peer",
      paramLabel = "HOST",
      description = "Also test the way to a 'perf server' on this host.")
  @Nullable String peer;

  @Option(
      names = "--peer-port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "That server's port. Default: " + PerfCommand.DEFAULT_PORT + ".")
  @Nullable Integer peerPort;

  @Override
  public Integer call() throws InterruptedException {
    if (peer == null && peerPort != null) {
      throw new ParameterException(
          Objects.requireNonNull(spec).commandLine(), "--peer-port needs --peer, to name the host");
    }
    Diagnosis report = Objects.requireNonNull(Doctor.examine(RdmaSettings.defaults()).block());
    if (peer != null) {
      report =
          with(report, PeerCheck.of(peer, peerPort == null ? PerfCommand.DEFAULT_PORT : peerPort));
    }
    Objects.requireNonNull(spec)
        .commandLine()
        .getOut()
        .println(json ? Json.of(report) : report.toText());
    return report.usable() ? 0 : 1;
  }

  private static Diagnosis with(Diagnosis local, Diagnosis.Check peer) {
    return new Diagnosis(
        local.usable() && peer.status() == Diagnosis.Status.OK,
        Stream.concat(local.checks().stream(), Stream.of(peer)).toList(),
        local.devices(),
        local.ports(),
        local.memlock());
  }
}
