package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.endpoint.RdmaSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.ChannelBindException;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.TcpClient;

/** Stock Reactor Netty in mode AUTO, and pools that meet the pinned budget. */
abstract class MixedFleetContract {
  private static final RdmaLoopResources RDMA = RdmaLoopResources.create();
  private static final RdmaLoopResources AUTO =
      RDMA.mode(TransportMode.AUTO).fallbackAfter(PATIENCE);
  private static final RdmaLoopResources TCP = RDMA.mode(TransportMode.TCP);

  private final Deque<Disposable> open = new ArrayDeque<>();
  private final Sinks.Empty<Void> release = Sinks.empty();
  private final AtomicInteger held = new AtomicInteger();
  private final String host;
  private final String rdmaKind;
  @TempDir Path folder;

  MixedFleetContract(String host, TransportKind kind) {
    this.host = host;
    this.rdmaKind = kind.name();
  }

  @AfterEach
  void closeAll() {
    open.forEach(Disposable::dispose);
  }

  private HttpServer server(RdmaLoopResources loops, int port) {
    return HttpServer.create()
        .runOn(loops)
        .host(host)
        .port(port)
        .protocol(HttpProtocol.HTTP11, HttpProtocol.H2C)
        .route(
            routes ->
                routes
                    .get(
                        "/kind",
                        (in, out) ->
                            out.withConnection(
                                    c -> out.header("kind", TransportKind.of(c.channel()).name()))
                                .then())
                    .get(
                        "/hold",
                        (in, out) -> {
                          held.incrementAndGet();
                          return out.sendString(release.asMono().thenReturn("done"));
                        })
                    .post("/echo", (in, out) -> out.send(in.receive().retain())));
  }

  private DisposableServer bind(HttpServer server) {
    DisposableServer bound =
        server
            .channelGroup(new DefaultChannelGroup(GlobalEventExecutor.INSTANCE))
            .bindNow(PATIENCE);
    open.push(() -> bound.disposeNow(PATIENCE));
    return bound;
  }

  private HttpClient client(ConnectionProvider pool, RdmaLoopResources loops, int port) {
    open.push(() -> pool.disposeLater().block(PATIENCE));
    return HttpClient.create(pool).runOn(loops).host(host).port(port).disableRetry(true);
  }

  private HttpClient client(RdmaLoopResources loops, int port) {
    return client(ConnectionProvider.create("test", 8), loops, port);
  }

  private static Mono<String> kind(HttpClient client) {
    return client
        .get()
        .uri("/kind")
        .responseSingle(
            (response, body) -> body.then(Mono.just(response.responseHeaders().get("kind"))));
  }

  private static Mono<String> hold(HttpClient client) {
    return client.get().uri("/hold").responseSingle((response, body) -> body.asString());
  }

  @Test
  void anAutoServerAnswersOnBothAtOnePortAndFreesItWhenStopped() {
    DisposableServer server = bind(server(AUTO, 0));
    assertThat(TransportKind.of(server.channel())).hasToString(rdmaKind);
    assertThat(kind(client(RDMA, server.port())).block(PATIENCE)).isEqualTo(rdmaKind);
    assertThat(kind(client(AUTO.peer(PeerKind.THIS_LIBRARY), server.port())).block(PATIENCE))
        .isEqualTo("TCP");
    assertThat(kind(client(TCP, server.port())).block(PATIENCE)).isEqualTo("TCP");
    assertThatThrownBy(() -> bind(server(AUTO, server.port())))
        .isInstanceOf(ChannelBindException.class);

    server.disposeNow();
    assertThat(bind(server(AUTO, server.port())).port()).isEqualTo(server.port());
  }

  @Test
  void aConnectionThatHasFallenBackCarriesLargeBodiesAndFiles() throws IOException {
    byte[] body = new byte[3 << 20];
    new Random(1).nextBytes(body);
    Path file = Files.write(folder.resolve("body"), body);
    long before = Fallback.CLIENT_REFUSED.count();
    HttpClient.RequestSender post = client(AUTO, bind(server(TCP, 0)).port()).post().uri("/echo");

    assertThat(
            post.send((in, out) -> out.sendByteArray(Mono.just(body)))
                .responseContent()
                .aggregate()
                .asByteArray()
                .block(PATIENCE))
        .isEqualTo(body);
    assertThat(
            post.send((in, out) -> out.sendFile(file))
                .responseContent()
                .aggregate()
                .asByteArray()
                .block(PATIENCE))
        .isEqualTo(body);
    assertThat(Fallback.CLIENT_REFUSED.count()).isGreaterThan(before);
  }

  @Test
  void aPeerThatIsSilentOnRdmaCostsOneWait() {
    int port = bind(server(TCP, 0)).port();
    Channel listener = bind(server(RDMA, port)).channel();
    listener.eventLoop().submit(() -> listener.config().setAutoRead(false)).syncUninterruptibly();
    Queue<Boolean> triedRdma = new ConcurrentLinkedQueue<>();
    TcpClient client =
        TcpClient.newConnection()
            .runOn(AUTO.fallbackAfter(Duration.ofMillis(rdmaKind.equals("RDMA") ? 3000 : 500)))
            .host(host)
            .port(port)
            .doOnChannelInit(
                (observer, channel, remote) ->
                    channel
                        .pipeline()
                        .addFirst(
                            new ChannelOutboundHandlerAdapter() {
                              @Override
                              public void connect(
                                  ChannelHandlerContext context,
                                  SocketAddress to,
                                  SocketAddress from,
                                  ChannelPromise promise) {
                                context.connect(to, from, promise);
                                triedRdma.add(((RdmaSocketChannel) channel).provider() != null);
                              }
                            }));
    long before = Fallback.CLIENT_TIMEOUT.count();

    for (int i = 0; i < 4; i++) {
      Connection connection = client.connectNow(PATIENCE);
      open.push(connection);
      assertThat(TransportKind.of(connection.channel())).isEqualTo(TransportKind.TCP);
    }

    assertThat(triedRdma).containsExactly(true, false, false, false);
    assertThat(Fallback.CLIENT_TIMEOUT.count()).isEqualTo(before + 4);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2C"})
  void pooledConnectionsMoveUnderLoadWithNoFailedCall(HttpProtocol protocol) {
    HttpClient client = client(AUTO, bind(server(AUTO, 0)).port()).protocol(protocol);
    assertThat(kind(client).block(PATIENCE)).isEqualTo("TCP");
    CompletableFuture<String> running = hold(client).toFuture();

    // Large enough to count as busy on the slowest machine.
    Mono<byte[]> body = Mono.just(new byte[200_000]);
    Mono<Void> echo =
        client
            .post()
            .uri("/echo")
            .send((in, out) -> out.sendByteArray(body))
            .responseContent()
            .then();

    Flux.range(0, 2)
        .flatMap(caller -> echo.then(kind(client)).repeat().takeUntil(rdmaKind::equals))
        .blockLast(PATIENCE);

    release.tryEmitEmpty();
    assertThat(running).succeedsWithin(PATIENCE).isEqualTo("done");
  }

  /** Returns resources whose budget has room for about so many more connections' ends. */
  private RdmaLoopResources withRoomFor(int ends) {
    var tracker = Providers.of(new InetSocketAddress(host, 1), RdmaSettings.defaults()).tracker();
    await().atMost(PATIENCE).until(() -> tracker.pinnedBytes() == 0);
    return RdmaLoopResources.create(RdmaSettings.defaults().withPinnedBudget(ends * 300L * 1024));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBurstWaitsForMemoryAtEitherEnd(boolean atServer) {
    RdmaLoopResources small = withRoomFor(8);
    int port = bind(server(atServer ? small : RDMA, 0)).port();
    HttpClient client =
        client(
            new RdmaConnectionProvider(ConnectionProvider.create("test", 500), PATIENCE),
            atServer ? RDMA : small,
            port);

    CompletableFuture<List<String>> burst =
        Flux.range(0, 20).flatMap(i -> hold(client)).collectList().toFuture();
    await().atMost(PATIENCE).until(() -> held.get() >= 3 || burst.isDone());
    assertThat(held).hasValueLessThan(10);
    release.tryEmitEmpty();
    assertThat(burst).succeedsWithin(PATIENCE).isEqualTo(Collections.nCopies(20, "done"));
  }

  @Test
  void idleConnectionsGiveWayToCallersOfAnotherServer() {
    RdmaLoopResources small = withRoomFor(2);
    ConnectionProvider pool =
        new RdmaConnectionProvider(ConnectionProvider.create("test", 500), PATIENCE);
    for (int server = 0; server < 3; server++) {
      assertThat(kind(client(pool, small, bind(server(RDMA, 0)).port())).block(PATIENCE))
          .isEqualTo(rdmaKind);
    }
  }

  @Test
  void aCallerWhoWaitsTooLongIsToldOfTheBudget() {
    RdmaLoopResources small = withRoomFor(2);
    HttpClient client =
        client(
            new RdmaConnectionProvider(
                ConnectionProvider.create("test", 500), Duration.ofMillis(200)),
            small,
            bind(server(RDMA, 0)).port());
    CompletableFuture<String> first = hold(client).toFuture();
    await().atMost(PATIENCE).until(() -> held.get() == 1);

    assertThatThrownBy(() -> kind(client).block(PATIENCE))
        .hasMessageContainingAll("within 200 ms", "budget is spent", "Raise pinnedBudget");
    release.tryEmitEmpty();
    assertThat(first).succeedsWithin(PATIENCE).isEqualTo("done");
  }

  @Test
  void aShareOfTheBudgetLeavesTheRestToOthers() {
    RdmaLoopResources small = withRoomFor(8);
    int port = bind(server(RDMA, 0)).port();
    HttpClient whole = client(small, port);
    HttpClient half = whole.option(RdmaChannelOption.BUDGET_PERCENT, 50);
    CompletableFuture<String> first = hold(half).toFuture();
    await().atMost(PATIENCE).until(() -> held.get() == 1);
    CompletableFuture<String> second = hold(half).toFuture();
    await().atMost(PATIENCE).until(() -> held.get() == 2);

    assertThatThrownBy(() -> kind(half).block(PATIENCE)).hasMessageContaining("of 50% of 2400 KiB");
    assertThat(kind(whole).block(PATIENCE)).isEqualTo(rdmaKind);
    release.tryEmitEmpty();
    assertThat(CompletableFuture.allOf(first, second)).succeedsWithin(PATIENCE);
  }
}
