package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.verbs.Access;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** Provokes the event of each meter of the transport, on one provider. */
abstract class MetersContract {
  @RegisterExtension final Ends ends = new Ends();
  final TransportKind kind;
  String host;
  RdmaServer echo;
  private final MeterRegistry registry = new SimpleMeterRegistry();

  MetersContract(TransportKind kind) {
    this.kind = kind;
  }

  abstract String host();

  @BeforeEach
  void bindTheMeters() {
    host = host();
    echo = Ends.ECHO.host(host);
    new RdmaMetrics().bindTo(registry);
    System.gc(); // Micrometer holds what it measures weakly.
  }

  /** Returns how far a meter has moved since now. */
  DoubleSupplier change(String name, String... tags) {
    var meter = registry.get("reactor.rdma." + name).tags(tags).meter();
    DoubleSupplier value = () -> meter.measure().iterator().next().getValue();
    double before = value.getAsDouble();
    return () -> value.getAsDouble() - before;
  }

  /** As {@link #change}, for this provider's meter. */
  private DoubleSupplier ours(String name, String... tags) {
    Stream<String> transport = Stream.of("transport", kind.name().toLowerCase(Locale.ROOT));
    return change(name, Stream.concat(transport, Stream.of(tags)).toArray(String[]::new));
  }

  static void assertMovesBy(double expected, DoubleSupplier change) {
    eventually(() -> assertThat(change.getAsDouble()).isEqualTo(expected));
  }

  static void assertMovesByAtLeast(double least, DoubleSupplier change) {
    eventually(() -> assertThat(change.getAsDouble()).isGreaterThanOrEqualTo(least));
  }

  /** Waits for earlier tests' connections to finish closing, since the gauges are the process's. */
  private void awaitQuiet(TransportKind transport) {
    String tag = transport.name().toLowerCase(Locale.ROOT);
    eventually(
        () ->
            assertThat(registry.getMeters())
                .filteredOn(m -> m instanceof Gauge && tag.equals(m.getId().getTag("transport")))
                .allMatch(m -> ((Gauge) m).value() == 0));
  }

  @Test
  void aConnectionShowsAtBothItsEndsUntilItCloses() {
    awaitQuiet(kind);
    DoubleSupplier opened = ours("connections.opened");
    DoubleSupplier created = ours("queue.pairs.opened");
    List<DoubleSupplier> active = List.of(ours("connections.active"), ours("queue.pairs.active"));
    DoubleSupplier pinned = ours("pinned");
    DoubleSupplier tcp = change("connections.opened", "transport", "tcp");

    Connection connection = ends.connect(client(ends.bind(echo.mode(AUTO)), AUTO));

    assertThat(TransportKind.of(connection.channel())).isEqualTo(kind);
    active.forEach(gauge -> assertMovesBy(2, gauge));
    assertMovesByAtLeast(2 * 256 * 1024, pinned);
    connection.dispose();
    active.forEach(gauge -> assertMovesBy(0, gauge));
    assertMovesBy(0, pinned);
    assertMovesBy(2, opened);
    assertMovesBy(2, created);
    assertMovesBy(0, tcp);
  }

  @Test
  void aFallbackIsAHandshakeErrorAndATcpConnection() {
    awaitQuiet(TransportKind.TCP);
    DoubleSupplier errors = ours("handshake.errors");
    DoubleSupplier fallbacks = change("fallbacks", "side", "client", "reason", "refused");
    DoubleSupplier opened = change("connections.opened", "transport", "tcp");
    DoubleSupplier active = change("connections.active", "transport", "tcp");

    Connection connection = ends.connect(client(ends.bind(echo.mode(TCP)), AUTO));

    assertThat(TransportKind.of(connection.channel())).isEqualTo(TransportKind.TCP);
    assertMovesBy(1, errors);
    assertMovesBy(1, fallbacks);
    assertMovesBy(2, active);
    connection.dispose();
    assertMovesBy(0, active);
    assertMovesBy(2, opened);
  }

  @Test
  void trafficMovesBytesWorkRequestsAndCompletions() {
    DoubleSupplier sent = ours("bytes", "direction", "sent");
    DoubleSupplier received = ours("bytes", "direction", "received");
    DoubleSupplier sends = ours("work.requests", "queue", "send");
    DoubleSupplier receives = ours("work.requests", "queue", "receive");
    DoubleSupplier succeeded = ours("completions", "status", "success");
    DoubleSupplier flushed = ours("completions", "status", "flushed");
    Connection connection = ends.connect(client(ends.bind(echo), RDMA));

    Ends.echo(connection, "x".repeat(50_000)).block(PATIENCE);
    connection.dispose();

    for (DoubleSupplier bytes : List.of(sent, received)) {
      eventually(() -> assertThat(bytes.getAsDouble()).isBetween(100_000.0, 110_000.0));
    }
    List.of(sends, receives, succeeded, flushed).forEach(count -> assertMovesByAtLeast(2, count));
  }

  @Test
  void aReaderThatHoldsBackIsACreditStallOfThatLength() {
    DoubleSupplier stalls = ours("credit.stalls");
    DoubleSupplier seconds = ours("credit.stall.time");
    CompletableFuture<Void> read = new CompletableFuture<>();
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .host(host)
                .handle((in, out) -> Mono.fromFuture(read).then(in.receive().then())));
    Channel channel = ends.connect(client(server, RDMA)).channel();
    long startNs = System.nanoTime();

    ChannelFuture written = channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[2 << 20]));
    assertMovesByAtLeast(1, stalls);
    Mono.delay(Duration.ofMillis(200)).block();
    read.complete(null);

    assertThat(written).succeedsWithin(PATIENCE);
    assertThat(seconds.getAsDouble()).isBetween(0.2, (System.nanoTime() - startNs) / 1e9);
  }

  @Test
  void sharedModeShowsWaitsForItsPoolAndTheDevicesEvents() {
    DoubleSupplier waits = ours("pool.waits");
    DoubleSupplier events = ours("device.events", "type", "last_wqe_reached");
    var loop = RdmaClient.create().configuration().loopResources().onClient(true).next();
    RdmaClient shared =
        client(ends.bind(echo), RDMA).runOn(loop).settings(s -> s.withSharedPool(32 * 1024));
    List<Connection> connections = Stream.generate(() -> ends.connect(shared)).limit(3).toList();

    loop.submit(
            () ->
                Mono.when(connections.stream().map(c -> Ends.echo(c, "x".repeat(100_000))).toList())
                    .toFuture())
        .syncUninterruptibly()
        .getNow()
        .join();
    connections.forEach(Connection::dispose);

    assertMovesByAtLeast(1, waits);
    assertMovesByAtLeast(1, events);
  }

  @Test
  void aFailedRequestIsCountedUnderItsStatus() {
    DoubleSupplier refused = ours("completions", "status", "remote_access_error");
    RdmaListener listener =
        RdmaEndpoints.create().listen(new InetSocketAddress(host, 0)).block(PATIENCE);
    ends.closeLater(() -> listener.close().block(PATIENCE));
    var accepted = listener.requests().next().flatMap(ConnectRequest::accept).toFuture();
    RdmaEndpoint client =
        RdmaEndpoints.create()
            .resolve(listener.localAddress())
            .flatMap(RdmaEndpoint::connect)
            .block(PATIENCE);
    ends.closeLater(() -> client.close().then(accepted.join().close()).block(PATIENCE));
    MemoryRegion local = client.register(8, Access.LOCAL_WRITE).block(PATIENCE);
    RemoteRegion nowhere = RemoteRegion.of(4096, 8, 0x7654321, Access.REMOTE_READ);

    assertThatThrownBy(
        () -> client.execute(WorkRequest.read(local, 0, 8, nowhere, 0)).block(PATIENCE));

    assertMovesBy(1, refused);
  }

  @Test
  void aLoopSpinsWhileRepliesComeSoonAndSleepsWhenTheyDoNot() {
    DoubleSupplier spins = change("loop.waits", "ended", "spin");
    DoubleSupplier seconds = change("loop.spin.time");
    DisposableServer server = ends.bind(echo);
    // A loop that earlier tests have used may have learnt not to spin.
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    Connection connection =
        ends.connect(
            client(server, RDMA).runOn(loop).settings(s -> s.withSpinTime(Duration.ofMillis(100))));
    try {
      connection.inbound().receive().subscribe();
      eventually(
          () -> {
            connection.channel().writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));
            assertThat(spins.getAsDouble()).isPositive();
            assertThat(seconds.getAsDouble()).isGreaterThanOrEqualTo(0.05);
          });
      DoubleSupplier sleeps = change("loop.waits", "ended", "sleep");
      connection.channel().writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));

      assertMovesByAtLeast(1, sleeps);
    } finally {
      connection.disposeNow(PATIENCE);
      loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    }
  }
}
