package io.reactorrdma.cli.doctor;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.cli.common.Json;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.cli.perf.PeerCheck;
import io.reactorrdma.cli.perf.PerfCommand;
import io.reactorrdma.doctor.Diagnosis;
import io.reactorrdma.doctor.Diagnosis.Check;
import io.reactorrdma.doctor.Diagnosis.Status;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Says whether real RDMA works on this host, and if not, what to do. Owned by the main thread. */
@Command(
    name = "doctor",
    description = "Check this host for real RDMA. Exits with 0 only if it is usable.")
public final class DoctorCommand extends Subcommand {
  /** An IPv6 address has a port only after its brackets. */
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.+]|[^:]+):([^:]*)");

  @Option(names = "--json", description = "Print the findings as JSON.")
  boolean json;

  @Option(
      names = "--peer",
      paramLabel = "HOST[:PORT]",
      description =
          "With a port: say which path a connection in mode AUTO takes to that server, which must be this library's or speak HTTP or RESP, and exit with 0 if it leaves TCP. With none: test the way to a 'perf server' on that host.")
  @Nullable String peer;

  @Option(
      names = "--peer-port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "The perf server's port. Default: " + PerfCommand.DEFAULT_PORT + ".")
  int peerPort = PerfCommand.DEFAULT_PORT;

  /** Set if {@code --peer} has a port. */
  private @Nullable InetSocketAddress server;

  @Override
  protected void check(Usage usage) {
    Usage.require(
        peer != null || !usage.has("--peer-port"), "--peer-port needs --peer, to name the host");
    server = peer == null ? null : serverAt(peer);
    Usage.require(
        server == null || !usage.has("--peer-port"),
        "Give either --peer HOST:PORT for any server, or --peer HOST --peer-port N for a perf server");
  }

  @Override
  protected boolean run() throws InterruptedException {
    Diagnosis local = requireNonNull(Doctor.examine(RdmaSettings.defaults()).block());
    if (server != null) {
      List<Check> path =
          requireNonNull(Doctor.examinePath(RdmaSettings.defaults(), server).block());
      report(local, local.usable(), path);
      return path.get(0).status() == Status.OK;
    }
    List<Check> link = peer == null ? List.of() : List.of(PeerCheck.of(peer, peerPort));
    boolean usable = local.usable() && link.stream().allMatch(c -> c.status() == Status.OK);
    report(local, usable, link);
    return usable;
  }

  /** Returns null for a host with no port. */
  private static @Nullable InetSocketAddress serverAt(String text) {
    Matcher parts = WITH_PORT.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    int port = parts.group(2).matches("[0-9]{1,5}") ? Integer.parseInt(parts.group(2)) : 0;
    Usage.require(port >= 1 && port <= 65535, "The port of --peer must be from 1 to 65535");
    return Usage.address("--peer", parts.group(1), port);
  }

  private void report(Diagnosis local, boolean usable, List<Check> more) {
    Diagnosis report =
        new Diagnosis(
            usable,
            Stream.concat(local.checks().stream(), more.stream()).toList(),
            local.devices(),
            local.ports(),
            local.memlock());
    print(json ? Json.of(report) : report.toText());
  }
}
