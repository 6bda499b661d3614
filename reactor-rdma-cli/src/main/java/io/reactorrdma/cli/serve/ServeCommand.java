package io.reactorrdma.cli.serve;

import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.cli.options.ByteSize;
import io.reactorrdma.cli.options.Password;
import io.reactorrdma.cli.options.PortNumber;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;

/** Runs the cache until the process is told to stop. Owned by the main thread. */
@Command(
    name = "serve",
    sortOptions = false,
    description = "Serve an in-memory cache to Valkey clients, over RDMA and TCP.")
public final class ServeCommand implements Callable<Integer> {
  private static final Duration GRACE = Duration.ofSeconds(5);

  @Option(
      names = "--bind",
      paramLabel = "ADDR",
      description = "Address to listen on; may be repeated. Default: 127.0.0.1.")
  List<String> hosts = new ArrayList<>();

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
      description =
          "Password that clients must give. "
              + Password.VARIABLE
              + " sets it too, out of sight of other users.")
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

  @Option(
      names = "--metrics-port",
      paramLabel = "N",
      converter = PortNumber.class,
      description = "Offer Prometheus metrics over HTTP on this port; 0 picks a free one.")
  @Nullable Integer metricsPort;

  @Option(
      names = "--metrics-bind",
      paramLabel = "ADDR",
      description = "Address for the metrics, which need no password. Default: 127.0.0.1.")
  @Nullable String metricsHost;

  private final List<DisposableServer> servers = new CopyOnWriteArrayList<>();

  @Override
  public Integer call() throws IOException {
    String password = Password.from(requirePass);
    Set<InetAddress> addresses = addresses(password != null);
    if (addresses.stream().allMatch(InetAddress::isLoopbackAddress)) {
      leaveCoresToClients();
    }
    RespHandler handler = handler(password);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(handler), "shutdown"));

    List<String> listeners = new ArrayList<>();
    for (InetAddress address : addresses) {
      // With port 0, the first listener's port becomes that of all, so there is one to remember.
      if (!noTcp) {
        DisposableServer tcp = listenOnTcp(new InetSocketAddress(address, port), handler);
        port = tcp.port();
        listeners.add(describe(address, tcp, "tcp"));
      }
      InetSocketAddress local =
          new InetSocketAddress(address, Objects.requireNonNullElse(rdmaPort, port));
      DisposableServer rdma =
          RdmaServer.create().bindAddress(() -> local).handle(handler).bindNow();
      servers.add(rdma);
      rdmaPort = rdma.port();
      listeners.add(describe(address, rdma, providers(rdma)));
    }

    Throwable missing = RdmaProvider.disni().unavailabilityCause();
    if (missing != null) {
      System.err.println(
          "Note: real RDMA is unavailable, so RDMA clients must be on this host (shm). "
              + missing.getMessage());
    }
    System.out.println("Ready on " + String.join(", ", listeners));
    Mono.when(servers.stream().map(DisposableServer::onDispose).toList()).block();
    return 0;
  }

  private Set<InetAddress> addresses(boolean hasPassword) {
    Set<InetAddress> addresses = new LinkedHashSet<>();
    for (String host : hosts.isEmpty() ? List.of("127.0.0.1") : hosts) {
      InetAddress address = resolve("--bind", host);
      if (!address.isLoopbackAddress() && !hasPassword && !noAuth) {
        throw new IllegalArgumentException(
            "Refusing to serve on "
                + host
                + " with no password, as other machines could read and change every key."
                + " Set --requirepass or "
                + Password.VARIABLE
                + ", or pass --no-auth");
      }
      addresses.add(address);
    }
    return addresses;
  }

  /** A loop that shares a core with its client cannot spin, and slows that client down. */
  private static void leaveCoresToClients() {
    int half = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    System.getProperties().putIfAbsent("reactor.rdma.ioWorkerCount", Integer.toString(half));
  }

  private static InetAddress resolve(String option, String host) {
    try {
      return InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(
          option + " takes one IP address or host name of this machine", e);
    }
  }

  private RespHandler handler(@Nullable String password) throws IOException {
    if (maxClients < 1) {
      throw new IllegalArgumentException("--maxclients must be at least 1, not " + maxClients);
    }
    RespHandler.Builder builder =
        RespHandler.builder()
            .maxClients(maxClients)
            .include(maxMemory == 0 ? Cache.create() : Cache.create(maxMemory));
    if (password != null) {
      builder.authenticator(Authenticator.password(password));
    }
    if (metricsPort != null) {
      MetricsEndpoint metrics = new MetricsEndpoint();
      InetAddress address =
          resolve("--metrics-bind", Objects.requireNonNullElse(metricsHost, "127.0.0.1"));
      builder.metrics(metrics.registry());
      System.out.println("Metrics at " + metrics.listen(address, metricsPort));
    } else if (metricsHost != null) {
      throw new IllegalArgumentException("--metrics-bind needs --metrics-port");
    }
    return builder.build();
  }

  private DisposableServer listenOnTcp(InetSocketAddress local, RespHandler handler)
      throws IOException {
    try {
      DisposableServer server =
          RdmaServer.create()
              .mode(TransportMode.TCP)
              .settings(settings -> settings.withMaxConnections(Integer.MAX_VALUE))
              .childOption(ChannelOption.SO_KEEPALIVE, true)
              .bindAddress(() -> local)
              .handle(handler)
              .bindNow();
      servers.add(server);
      return server;
    } catch (ChannelBindException e) {
      throw new IOException(
          "Cannot listen on TCP "
              + NetUtil.toSocketAddressString(local)
              + " ("
              + Doctor.describe(Objects.requireNonNullElse(e.getCause(), e))
              + "); choose another --port or --bind, or pass --no-tcp");
    }
  }

  private static String providers(DisposableServer server) {
    return ((RdmaServerSocketChannel) server.channel())
        .providers().stream().map(RdmaProvider::name).collect(Collectors.joining("+"));
  }

  private static String describe(InetAddress address, DisposableServer server, String provider) {
    return NetUtil.toSocketAddressString(NetUtil.toAddressString(address), server.port())
        + " ("
        + provider
        + ")";
  }

  private void stop(RespHandler handler) {
    servers.forEach(DisposableServer::dispose);
    Mono.when(servers.stream().map(DisposableServer::onDispose).toList())
        .then(handler.shutdown())
        .timeout(GRACE, Mono.empty())
        .block();
  }
}
