package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.testing.LateDispose;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

/** {@code RdmaClient.connect} and {@code RdmaServer.bind} under Reactor's usual operators. */
class ConnectAndBindOperatorsTest {
  @RegisterExtension final Ends ends = new Ends();
  private final Queue<Channel> lent = new ConcurrentLinkedQueue<>();

  private RdmaClient client(TransportMode mode, ConnectionProvider provider) {
    DisposableServer server = ends.bind(ECHO.host("127.0.0.1").mode(mode));
    return RdmaClient.create(provider)
        .host("127.0.0.1")
        .port(server.port())
        .mode(mode)
        .doOnConnected(connection -> lent.add(connection.channel()));
  }

  private ConnectionProvider poolOfOne() {
    return ends.closeLater(ConnectionProvider.builder("one").maxConnections(1).build());
  }

  @ParameterizedTest
  @CsvSource({"RDMA, true", "RDMA, false", "TCP, true", "TCP, false"})
  void aCancelThatOvertakesItsConnectionLeavesNothingOpen(TransportMode mode, boolean pooled) {
    RdmaClient client = client(mode, pooled ? poolOfOne() : ConnectionProvider.newConnection());
    BaseSubscriber<Connection> neverRequests =
        new BaseSubscriber<>() {
          @Override
          protected void hookOnSubscribe(Subscription subscription) {}
        };
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    client
        .doOnChannelInit((observer, channel, remote) -> lent.add(channel))
        .observe(
            (connection, state) -> {
              neverRequests.cancel();
              cancelled.complete(null);
            })
        .connect()
        .subscribe(neverRequests);

    assertThat(cancelled).succeedsWithin(PATIENCE);
    eventually(() -> assertThat(lent).isNotEmpty().noneMatch(Channel::isOpen));
  }

  @ParameterizedTest
  @CsvSource({"RDMA, true", "RDMA, false", "TCP, true", "TCP, false"})
  void aConnectionThatADisposeDropsIsClosed(TransportMode mode, boolean pooled) {
    RdmaClient client = client(mode, pooled ? poolOfOne() : ConnectionProvider.newConnection());

    Connection dropped = LateDispose.of(client.connect());

    assertThat(dropped.channel().closeFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void aServerThatADisposeDropsIsStopped() {
    DisposableServer dropped = LateDispose.of(ECHO.host("127.0.0.1").bind());

    assertThat(dropped.onDispose().toFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void aLoanThatIsCancelledOnItsWayToTheLoopFreesItsPlaceInThePool() {
    RdmaClient client = client(TransportMode.RDMA, poolOfOne());
    Channel idle = PoolTest.borrow(client);
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    idle.eventLoop()
        .execute(
            () -> {
              while (!cancelled.isDone()) {
                // Busy, so that the loan waits behind this task. BlockHound forbids any other wait.
              }
            });

    try {
      client.connect().subscribe().dispose();
    } finally {
      cancelled.complete(null);
    }

    assertThat(PoolTest.borrow(client).isActive()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "AUTO"})
  void nextPublishOnAndUsingWhenHandOverAWorkingServerAndConnection(TransportMode mode) {
    Mono<Channel> used =
        Mono.usingWhen(
            ECHO.host("127.0.0.1").mode(mode).bind().flux().next().publishOn(Schedulers.single()),
            server ->
                Mono.usingWhen(
                    Ends.client(server, mode).connect().flux().take(1).timeout(PATIENCE).retry(2),
                    connection -> Ends.echo(connection, "hi").thenReturn(connection.channel()),
                    connection -> Mono.fromRunnable(connection::dispose)),
            server -> Mono.fromRunnable(server::dispose).then(server.onDispose()));

    Channel channel = used.block(PATIENCE);

    eventually(() -> assertThat(channel.isOpen()).isFalse());
  }

  @Test
  void anEndlessRetryOfAConnectOrABindLeavesItsLoopFree() {
    RdmaClient client = client(TransportMode.RDMA, ConnectionProvider.newConnection());
    Connection bystander = ends.connect(client);
    AtomicInteger failures = new AtomicInteger();
    Runnable fail =
        () -> {
          failures.incrementAndGet();
          throw new IllegalStateException("on purpose");
        };
    Mono<Void> endless =
        Mono.when(
            client.doOnConnect(config -> fail.run()).connect().retry(),
            ECHO.doOnBind(config -> fail.run()).bind().retry());

    Disposable retrying =
        ends.closeLater(
            endless
                .subscribeOn(Schedulers.fromExecutor(bystander.channel().eventLoop()))
                .subscribe());

    eventually(() -> assertThat(failures).hasValueGreaterThan(4));
    Ends.echo(bystander, "still served").block(PATIENCE);
    assertThat(retrying.isDisposed()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void aBindThatFailsInItsCallbackClosesItsListeners(TransportMode mode) {
    CompletableFuture<DisposableServer> bound = new CompletableFuture<>();
    RdmaServer server =
        ECHO.mode(mode)
            .doOnBound(
                listening -> {
                  bound.complete(listening);
                  throw new IllegalStateException("on purpose");
                });

    assertThat(server.bind().toFuture())
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("on purpose");
    assertThat(bound.join().onDispose().toFuture()).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "AUTO"})
  void bindsThatTimeOutAtAnyMomentLeaveThePortFree(TransportMode mode) {
    RdmaServer server = ECHO.host("127.0.0.1").mode(mode);
    DisposableServer first = server.bindNow(PATIENCE);
    RdmaServer samePort = server.port(first.port());
    first.disposeNow(PATIENCE);

    for (int micros = 0; micros < 4000; micros += 200) {
      samePort
          .bind()
          .doOnNext(DisposableServer::dispose)
          .timeout(Duration.ofNanos(1000L * micros))
          .onErrorComplete()
          .block(PATIENCE);
    }

    DisposableServer last = ends.closeLater(samePort.bind().retry().block(PATIENCE));
    assertThat(last.isDisposed()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void anErrorThrownByAHandlerClosesItsConnection(boolean onServer) {
    RdmaServer server =
        RdmaServer.create().handle((in, out) -> onServer ? fatal() : out.neverComplete());
    RdmaClient client =
        Ends.client(ends.bind(server), TransportMode.RDMA)
            .handle((in, out) -> onServer ? out.neverComplete() : fatal());

    Channel channel = ends.connect(client).channel();

    eventually(() -> assertThat(channel.isOpen()).isFalse());
  }

  private static Mono<Void> fatal() {
    throw new StackOverflowError("on purpose");
  }
}
