package io.reactorrdma.cli.serve;

import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.common.ByteSize;
import io.reactorrdma.cli.common.Password;
import io.reactorrdma.cli.common.PortNumber;
import io.reactorrdma.cli.common.Subcommand;
import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;

/** Runs the cache until the process is told to stop. Owned by the main thread. */
@Command(
    name = "serve",
    description = "Serve an in-memory cache to Valkey clients, over RDMA and TCP.")
public final class ServeCommand extends Subcommand {
  private static final Duration GRACE = Duration.ofSeconds(5);

  @Option(
      names = "--bind",
      paramLabel = "ADDR",
      description = "Address to listen on; may be repeated. Default: 127.0.0.1.")
  List<String> hosts = List.of("127.0.0.1");

  @Option(
      names = "--port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Port; 0 picks a free one. Default: 6379.")
  int port = 6379;

  @Option(
      names = "--rdma-port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Port for RDMA. Default: as --port.")
  @Nullable Integer rdmaPort;

  @Option(names = "--no-tcp", description = "Listen on RDMA only.")
  boolean noTcp;

  @Option(
      names = "--requirepass",
      paramLabel = "PASSWORD",
      description = "Password that clients must give. " + Password.HINT)
  @Nullable String requirePass;

  @Option(names = "--no-auth", description = "Allow a non-loopback address with no password.")
  boolean noAuth;

  @Option(
      names = "--maxclients",
      paramLabel = "N",
      description = "Most clients at once. Default: 10000.")
  int maxClients = 10_000;

  @Option(
      names = "--maxmemory",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description =
          "Evict keys above this size, such as 100mb or 1GiB. Default: a quarter of the heap.")
  long maxMemory;

  @Mixin final MetricsOptions metrics = new MetricsOptions();

  private final List<DisposableServer> servers = new CopyOnWriteArrayList<>();

  @Override
  protected void check(Usage usage) {
    Usage.require(maxClients >= 1, "--maxclients must be at least 1, not " + maxClients);
    Usage.require(
        metrics.port != null || !usage.has("--metrics-bind"),
        "--metrics-bind needs --metrics-port");
  }

  @Override
  protected boolean run() throws IOException {
    String password = Password.from(requirePass);
    List<InetAddress> addresses =
        hosts.stream().map(host -> resolve(host, password != null)).distinct().toList();
    if (addresses.stream().allMatch(InetAddress::isLoopbackAddress)) {
      leaveCoresToClients();
    }
    RespHandler handler = handler(password);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(handler), "shutdown"));

    RdmaServer server = RdmaServer.create().handle(handler);
    List<String> listeners = new ArrayList<>();
    for (InetAddress address : addresses) {
      // With port 0, the first listener's port becomes that of all, so there is one to remember.
      if (!noTcp) {
        port = listenOnTcp(server, new InetSocketAddress(address, port)).port();
        listeners.add(
            NetUtil.toSocketAddressString(new InetSocketAddress(address, port)) + " (tcp)");
      }
      DisposableServer rdma =
          listen(
              server, new InetSocketAddress(address, Objects.requireNonNullElse(rdmaPort, port)));
      rdmaPort = rdma.port();
      List<RdmaProvider> providers = ((RdmaServerSocketChannel) rdma.channel()).providers();
      listeners.add(describe(new InetSocketAddress(address, rdmaPort), providers));
    }

    Throwable missing = RdmaProvider.disni().unavailabilityCause();
    if (missing != null) {
      System.err.println(
          "Note: real RDMA is unavailable, so RDMA clients must be on this host (shm). "
              + missing.getMessage());
    }
    print("Ready on " + String.join(", ", listeners));
    allClosed().block();
    return true;
  }

  private InetAddress resolve(String host, boolean hasPassword) {
    InetAddress address = Usage.address("--bind", host, 0).getAddress();
    Usage.require(
        address.isLoopbackAddress() || hasPassword || noAuth,
        "Refusing to serve on %s with no password, as other machines could read and change every key. Set --requirepass or %s, or pass --no-auth"
            .formatted(host, Password.VARIABLE));
    return address;
  }

  /** A loop that shares a core with its client cannot spin, and slows that client down. */
  private static void leaveCoresToClients() {
    int half = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    System.getProperties().putIfAbsent("reactor.rdma.ioWorkerCount", Integer.toString(half));
  }

  private RespHandler handler(@Nullable String password) throws IOException {
    RespHandler.Builder builder =
        RespHandler.builder()
            .maxClients(maxClients)
            .include(maxMemory == 0 ? Cache.create() : Cache.create(maxMemory));
    if (password != null) {
      builder.authenticator(Authenticator.password(password));
    }
    metrics.offer(builder).ifPresent(url -> print("Metrics at " + url));
    return builder.build();
  }

  private DisposableServer listenOnTcp(RdmaServer server, InetSocketAddress local)
      throws IOException {
    try {
      return listen(
          server
              .mode(TransportMode.AUTO)
              // The second listener takes those who dial RDMA, since its port may be another.
              .option(RdmaChannelOption.LISTEN_ON_RDMA, false)
              .settings(settings -> settings.withMaxConnections(Integer.MAX_VALUE))
              .childOption(ChannelOption.SO_KEEPALIVE, true),
          local);
    } catch (ChannelBindException e) {
      String cause = Doctor.describe(Objects.requireNonNullElse(e.getCause(), e));
      throw new IOException(
          "Cannot listen on TCP %s (%s); choose another --port or --bind, or pass --no-tcp"
              .formatted(NetUtil.toSocketAddressString(local), cause));
    }
  }

  private DisposableServer listen(RdmaServer server, InetSocketAddress local) {
    DisposableServer bound = server.bindAddress(() -> local).bindNow();
    servers.add(bound);
    return bound;
  }

  private Mono<Void> allClosed() {
    return Mono.when(servers.stream().map(DisposableServer::onDispose).toList());
  }

  private void stop(RespHandler handler) {
    servers.forEach(DisposableServer::dispose);
    allClosed().then(handler.shutdown()).timeout(GRACE, Mono.empty()).block();
  }
}
