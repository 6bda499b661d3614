package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ConnectTimeoutException;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.LoopResources;

class RdmaServerTest {
  @RegisterExtension final Ends ends = new Ends();
  private final RdmaServer echo = Ends.ECHO;

  private static String roundTrip(RdmaClient client, String text) {
    Connection connection = client.connectNow();
    try {
      connection.outbound().sendString(Mono.just(text)).then().subscribe();
      return connection
          .inbound()
          .receive()
          .asString()
          .scan(String::concat)
          .filter(text::equals)
          .blockFirst(PATIENCE);
    } finally {
      connection.disposeNow();
    }
  }

  private Queue<String> logOf(String category) {
    ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger(category)).setLevel(Level.DEBUG);
    return ends.logOf(category);
  }

  @Test
  void byDefaultItServesOnLoopbackThroughSharedMemory() {
    DisposableServer server = ends.bind(echo);

    assertThat(server.address())
        .isEqualTo(new InetSocketAddress(NetUtil.LOCALHOST4, server.port()));
    assertThat(((RdmaServerSocketChannel) server.channel()).providers())
        .containsExactly(RdmaProvider.shm());
    assertThat(roundTrip(RdmaClient.create().host("127.0.0.1").port(server.port()), "hello"))
        .isEqualTo("hello");
    assertThat(roundTrip(RdmaClient.create().host("localhost").port(server.port()), "by name"))
        .isEqualTo("by name");
  }

  @Test
  void eachMethodLeavesTheOriginalAsItWas() {
    RdmaServer tuned =
        echo.settings(settings -> settings.withQueueDepth(8))
            .provider(RdmaProvider.shm())
            .port(7000);

    assertThat(tuned.configuration().settings())
        .isEqualTo(RdmaSettings.defaults().withQueueDepth(8).withProvider(RdmaProvider.shm()));
    assertThat(echo.configuration().settings()).isEqualTo(RdmaSettings.defaults());
    assertThat(echo.configuration().bindAddress().get())
        .isEqualTo(new InetSocketAddress(NetUtil.LOCALHOST4, 0));
  }

  @Test
  void callbacksFollowTheLivesOfTheServerAndItsClient() {
    List<String> serverSide = new CopyOnWriteArrayList<>();
    List<String> clientSide = new CopyOnWriteArrayList<>();
    DisposableServer server =
        echo.doOnBind(config -> serverSide.add("bind"))
            .doOnConnection(connection -> serverSide.add("connection"))
            .doOnUnbound(bound -> serverSide.add("unbound"))
            .bindNow();

    roundTrip(
        RdmaClient.create()
            .port(server.port())
            .doOnConnect(config -> clientSide.add("connect"))
            .doOnConnected(connection -> clientSide.add("connected"))
            .doOnDisconnected(connection -> clientSide.add("disconnected")),
        "x");
    server.disposeNow();

    await()
        .untilAsserted(
            () -> assertThat(serverSide).containsExactly("bind", "connection", "unbound"));
    await()
        .untilAsserted(
            () -> assertThat(clientSide).containsExactly("connect", "connected", "disconnected"));
  }

  @Test
  void aHandlerThatCompletesClosesItsConnectionAfterItsReply() {
    String reply = "x".repeat(1_000_000);
    DisposableServer server =
        ends.bind(RdmaServer.create().handle((in, out) -> out.sendString(Mono.just(reply))));
    StringBuilder received = new StringBuilder();

    RdmaClient.create()
        .port(server.port())
        .handle((in, out) -> in.receive().asString().doOnNext(received::append).then())
        .connectNow()
        .onDispose()
        .block(PATIENCE);

    assertThat(received).hasToString(reply);
  }

  @Test
  void aHandlerThatThrowsCostsOnlyItsConnection() {
    AtomicBoolean first = new AtomicBoolean(true);
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .handle(
                    (in, out) -> {
                      if (first.getAndSet(false)) {
                        throw new IllegalStateException("thrown on purpose");
                      }
                      return out.send(in.receive().retain());
                    }));
    RdmaClient client = RdmaClient.create().port(server.port());

    client.connectNow().onDispose().block(PATIENCE);

    assertThat(roundTrip(client, "next")).isEqualTo("next");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itRunsOnReactorNettysOwnLoops(boolean epoll) {
    LoopResources loops = LoopResources.create("own", 1, true);
    CompletableFuture<String> thread = new CompletableFuture<>();
    DisposableServer server =
        echo.runOn(loops, epoll)
            .doOnConnection(connection -> thread.complete(Thread.currentThread().getName()))
            .bindNow();

    assertThat(
            roundTrip(
                RdmaClient.create().runOn(loops, epoll).host("localhost").port(server.port()), "x"))
        .isEqualTo("x");
    assertThat(thread.join()).startsWith(epoll ? "own-epoll" : "own-nio");

    loops.disposeLater(Duration.ZERO, PATIENCE).block(PATIENCE);
    assertThat(server.isDisposed()).as("closed with its loop").isTrue();
  }

  @Test
  void blockingInAHandlerFailsAtOnce() {
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    DisposableServer server =
        ends.bind(
            echo.doOnConnection(
                connection -> failure.complete(catchThrowable(() -> Mono.never().block()))));

    roundTrip(RdmaClient.create().port(server.port()), "x");

    assertThat(failure.join()).hasMessageContaining("not supported in thread reactor-rdma-io");
  }

  @Test
  void disposeNowWorksAgainstAPeerThatNeverReads() {
    Connection connection =
        RdmaClient.create()
            .port(ends.bind(RdmaServer.create().handle((in, out) -> Mono.never())).port())
            .connectNow();
    ChannelFuture written =
        connection.channel().writeAndFlush(Unpooled.wrappedBuffer(new byte[4 << 20]));

    connection.disposeNow(PATIENCE);

    assertThat(written.cause()).hasMessageContaining("took none for 2000 ms");
  }

  @Test
  void wiretapLogsTheBytesOnBothSides() {
    Queue<String> serverLog = logOf(RdmaServer.class.getName());
    Queue<String> clientLog = logOf(RdmaClient.class.getName());

    roundTrip(
        RdmaClient.create().wiretap(true).port(ends.bind(echo.wiretap(true)).port()), "tapped");

    assertThat(serverLog).anyMatch(line -> line.contains("READ") && line.contains("tapped"));
    assertThat(clientLog).anyMatch(line -> line.contains("WRITE") && line.contains("tapped"));
  }

  @Test
  void aClientCanChooseItsSourceAddress() {
    CompletableFuture<SocketAddress> seen = new CompletableFuture<>();
    DisposableServer server =
        ends.bind(
            echo.doOnConnection(connection -> seen.complete(connection.channel().remoteAddress())));
    InetSocketAddress source = new InetSocketAddress("127.0.0.9", 4242);

    roundTrip(RdmaClient.create().bindAddress(() -> source).port(server.port()), "x");

    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(source);
  }

  @Test
  void aPortInUseIsNamedInTheMessageItself() {
    int port = ends.bind(echo).port();

    assertThatThrownBy(echo.port(port)::bindNow)
        .isInstanceOf(ChannelBindException.class)
        .hasMessageContaining("127.0.0.1:" + port + " is already in use");
  }

  @Test
  void anAddressThatIsNotLoopbackNeverFallsBackToSharedMemory() {
    assertThatThrownBy(echo.host("192.0.2.77")::bindNow).hasMessageContaining("No RDMA device");
    assertThatThrownBy(echo.host("192.0.2.77").provider(RdmaProvider.shm())::bindNow)
        .hasMessageContaining("within one host");
  }

  @Test
  void aWildcardWarnsExactlyWhenOtherHostsCannotReachIt() {
    Queue<String> log = logOf(Acceptor.class.getName());

    assertThat(roundTrip(RdmaClient.create().port(ends.bind(echo.host("0.0.0.0")).port()), "x"))
        .isEqualTo("x");

    assertThat(log.stream().anyMatch(line -> line.contains("other hosts cannot reach it")))
        .isEqualTo(!RdmaProvider.disni().isAvailable());
  }

  @Test
  void aConnectTimesOutWhenTheServerDoesNotAnswer() {
    DisposableServer server = ends.bind(echo);
    server
        .channel()
        .eventLoop()
        .submit(() -> server.channel().config().setAutoRead(false))
        .syncUninterruptibly();

    assertThatThrownBy(
            RdmaClient.create().port(server.port()).connectTimeout(Duration.ofMillis(100))
                ::connectNow)
        .hasCauseInstanceOf(ConnectTimeoutException.class)
        .hasMessageContaining("100 ms");
  }
}
