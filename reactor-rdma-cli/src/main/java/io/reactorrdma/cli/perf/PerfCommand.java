package io.reactorrdma.cli.perf;

import picocli.CommandLine.Command;

/** Groups the two sides of the load generator. */
@Command(
    name = "perf",
    description = "Measure rate, bandwidth and latency between a server and a client.",
    subcommands = {PerfServerCommand.class, PerfClientCommand.class})
public final class PerfCommand {
  /** The port of {@code perf server}. */
  public static final int DEFAULT_PORT = 18515;
}
