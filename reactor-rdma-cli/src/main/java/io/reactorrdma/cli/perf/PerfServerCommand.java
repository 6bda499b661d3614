package io.reactorrdma.cli.perf;

import io.netty.util.NetUtil;
import io.reactorrdma.cli.options.ByteSize;
import io.reactorrdma.cli.options.PortNumber;
import io.reactorrdma.cli.options.Usage;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Answers clients of {@code perf} until the process is stopped. Owned by the main thread. */
@Command(name = "server", sortOptions = false, description = "Wait for perf clients.")
final class PerfServerCommand implements Callable<Integer> {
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
  public Integer call() {
    Usage.require(maxMemory > 0, "--maxmemory must be more than 0");
    Consumer<String> log = System.err::println;
    try (PerfServer server =
        new PerfServer(PerfCommand.address("--bind", host, port), maxMemory, log)) {
      RdmaListener listener = server.listener();
      String providers =
          listener.providers().stream().map(RdmaProvider::name).collect(Collectors.joining("+"));
      System.out.println(
          "Ready on "
              + NetUtil.toSocketAddressString(listener.localAddress())
              + " ("
              + providers
              + ")");
      server.await();
    }
    return 0;
  }
}
