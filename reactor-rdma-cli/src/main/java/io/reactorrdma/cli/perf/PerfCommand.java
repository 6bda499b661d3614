package io.reactorrdma.cli.perf;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import picocli.CommandLine.Command;

/** Groups the two sides of the load generator. */
@Command(
    name = "perf",
    description = "Measure rate, bandwidth and latency between a server and a client.",
    subcommands = {PerfServerCommand.class, PerfClientCommand.class})
public final class PerfCommand {
  /** The port of {@code perf server}. */
  public static final int DEFAULT_PORT = 18515;

  static InetSocketAddress address(String option, String host, int port) {
    try {
      return new InetSocketAddress(InetAddress.getByName(host), port);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(option + " takes an IP address or a known host name", e);
    }
  }
}
