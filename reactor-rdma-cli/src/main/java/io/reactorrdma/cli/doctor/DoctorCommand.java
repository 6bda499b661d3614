package io.reactorrdma.cli.doctor;

import io.reactorrdma.cli.common.Json;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.cli.perf.PeerCheck;
import io.reactorrdma.cli.perf.PerfCommand;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Says whether real RDMA works on this host, and if not, what to do. Owned by the main thread. */
@Command(
    name = "doctor",
    description = "Check this host for real RDMA. Exits with 0 only if it is usable.")
public final class DoctorCommand extends Subcommand {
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
  int peerPort = PerfCommand.DEFAULT_PORT;

  @Override
  protected void check(Usage usage) {
    Usage.require(
        peer != null || !usage.has("--peer-port"), "--peer-port needs --peer, to name the host");
  }

  @Override
  protected boolean run() throws InterruptedException {
    Diagnosis local = Objects.requireNonNull(Doctor.examine(RdmaSettings.defaults()).block());
    Diagnosis report = peer == null ? local : with(local, PeerCheck.of(peer, peerPort));
    print(json ? Json.of(report) : report.toText());
    return report.usable();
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
