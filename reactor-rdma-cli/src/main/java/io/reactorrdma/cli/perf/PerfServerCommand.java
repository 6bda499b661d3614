package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.common.ByteSize;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.Usage;
import java.net.InetSocketAddress;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Answers clients of {@code perf} until the process is stopped. */
@Command(name = "server", description = "Wait for perf clients.")
final class PerfServerCommand extends Subcommand {
  @Option(
      names = "--bind",
      paramLabel = "ADDR",
      description = "Address to listen on. Default: 127.0.0.1, which means shared memory.")
  String host = "127.0.0.1";

  @Option(
      names = "--port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Port; 0 picks a free one. Default: " + PerfCommand.DEFAULT_PORT + ".")
  int port = PerfCommand.DEFAULT_PORT;

  @Option(
      names = "--maxmemory",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Most memory to register for all clients together. Default: 1GiB.")
  long maxMemory = 1L << 30;

  @Override
  protected void check(Usage usage) {
    Usage.require(maxMemory > 0, "--maxmemory must be more than 0");
  }

  @Override
  protected boolean run() {
    InetSocketAddress local = Usage.address("--bind", host, port);
    try (PerfServer server = new PerfServer(local, maxMemory, commandLine().getErr()::println)) {
      print(
          "Ready on " + describe(server.listener().localAddress(), server.listener().providers()));
      server.await();
    }
    return true;
  }
}
