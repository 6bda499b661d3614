package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Authority.tls;
import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

class PoolTest {
  @RegisterExtension final Ends ends = new Ends();
  private final Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
  private final RdmaServer echo =
      ECHO.host("127.0.0.1").mode(AUTO).doOnConnection(c -> accepted.add(c.channel()));

  private RdmaClient pooled(DisposableServer server, int size) {
    ConnectionProvider pool =
        ConnectionProvider.builder("test").maxConnections(size).pendingAcquireMaxCount(100).build();
    return RdmaClient.create(ends.closeLater(pool))
        .host("127.0.0.1")
        .port(server.port())
        .fallbackAfter(PATIENCE);
  }

  /** Borrows a connection for one echo, and gives its channel once it is back in the pool. */
  private static Mono<Channel> borrow(RdmaClient client, String text) {
    return client
        .connect()
        .flatMap(
            connection -> {
              Mono<Channel> returned = connection.onTerminate().thenReturn(connection.channel());
              return Ends.echo(connection, text)
                  .doOnSuccess(echoed -> connection.disposeSubscriber().onComplete())
                  .then(returned);
            });
  }

  static Channel borrow(RdmaClient client) {
    return borrow(client, "hello").block(PATIENCE);
  }

  @ParameterizedTest
  @CsvSource({"RDMA, SHARED_MEMORY, false", "AUTO, SHARED_MEMORY, true", "TCP, TCP, true"})
  void manyCallersShareAFewConnectionsAndEachGetsItsOwnReply(
      TransportMode mode, TransportKind expected, boolean secure) throws Exception {
    Authority authority = new Authority("ours");
    RdmaClient clear =
        pooled(ends.bind(secure ? echo.secure(tls(authority.server("127.0.0.1"))) : echo), 3)
            .mode(mode);
    RdmaClient client = secure ? clear.secure(tls(authority.client())) : clear;

    List<Channel> used =
        Flux.range(0, 200)
            .flatMap(i -> borrow(client, "caller " + i), 16)
            .collectList()
            .block(PATIENCE);

    assertThat(used).hasSize(200).allMatch(channel -> TransportKind.of(channel) == expected);
    assertThat(accepted).hasSizeBetween(1, 3);
  }

  @Test
  void aLoanLeavesNoHandlerBehindAndALateDisposeHarmsNoLaterLoan() {
    RdmaClient client = pooled(ends.bind(echo), 1);
    Queue<Connection> loans = new ConcurrentLinkedQueue<>();
    Mono<String> line =
        client
            .connect()
            .flatMap(
                connection -> {
                  loans.forEach(Connection::dispose);
                  loans.add(connection);
                  assertThat(connection.channel().pipeline().get(LineBasedFrameDecoder.class))
                      .isNull();
                  connection.addHandlerLast(new LineBasedFrameDecoder(1024));
                  return connection
                      .outbound()
                      .sendString(Mono.just("tea\n"))
                      .then()
                      .then(connection.inbound().receive().asString().next())
                      .doOnSuccess(reply -> connection.disposeSubscriber().onComplete())
                      .doOnError(error -> connection.dispose())
                      .doOnCancel(connection::dispose);
                });

    for (int i = 0; i < 5; i++) {
      assertThat(line.block(PATIENCE)).isEqualTo("tea");
    }
    assertThat(accepted).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"completes", "fails", "subscribed by hand"})
  void theEndOfAHandlerClosesItsConnection(String how) {
    RdmaClient client = pooled(ends.bind(echo), 1);
    Channel first = borrow(client);

    switch (how) {
      case "completes" -> client.handle((in, out) -> Mono.empty()).connectNow();
      case "fails" -> client.handle((in, out) -> Mono.error(new IOException(how))).connectNow();
      default -> Mono.<Void>empty().subscribe(client.connectNow().disposeSubscriber());
    }

    assertThat(first.closeFuture()).succeedsWithin(PATIENCE);
    assertThat(borrow(client)).isNotSameAs(first);
  }

  @ParameterizedTest
  @CsvSource({"'', 0", "'half of ', 0", "'one|', 0", "'one|two|', 1"})
  void aLoanThatIsGivenBackBeforeItsWholeReplyIsReadIsClosed(String early, int linesRead) {
    RdmaClient client =
        pooled(
            ends.bind(
                RdmaServer.create()
                    .handle(
                        (in, out) ->
                            out.sendString(in.receive().map(request -> early.replace('|', '\n'))))),
            1);
    Connection loan = client.connectNow(PATIENCE);
    Channel channel = loan.channel();
    loan.addHandlerLast(new LineBasedFrameDecoder(1024));
    channel.config().setAutoRead(true);
    loan.outbound().sendString(Mono.just("request")).then().block(PATIENCE);
    if (linesRead > 0) {
      loan.inbound().receive().asString().blockFirst(PATIENCE);
    }

    loan.disposeSubscriber().onComplete();

    assertThat(channel.closeFuture()).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void aConnectionThatClosesOrSpeaksWhileIdleIsNotLentAgain(TransportMode mode) {
    RdmaClient client = pooled(ends.bind(echo), 1).mode(mode);

    Channel closed = borrow(client);
    accepted.remove().close();
    eventually(() -> assertThat(closed.isOpen()).isFalse());

    Channel chatty = borrow(client);
    Connection.from(accepted.remove()).outbound().sendString(Mono.just("late")).then().subscribe();
    eventually(() -> assertThat(chatty.isOpen()).isFalse());

    assertThat(borrow(client)).isNotIn(closed, chatty);
  }

  @Test
  void aConnectionThatIsActiveButCannotSendReachesNeitherABorrowerNorAHandler() {
    RdmaServer halfOpen = echo.mode(TCP).childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    RdmaClient client = pooled(ends.bind(halfOpen), 1).mode(TCP);
    DuplexChannel ending = (DuplexChannel) borrow(client);
    ending.shutdownOutput().syncUninterruptibly();
    assertThat(ending.isActive()).isTrue();
    Queue<Channel> seen = new ConcurrentLinkedQueue<>();

    Channel lent = borrow(client.doOnConnected(connection -> seen.add(connection.channel())));

    assertThat(lent).isNotSameAs(ending);
    assertThat(seen).containsExactly(lent);
    assertThat(ending.isOpen()).isFalse();
  }

  @Test
  void aPoolKeepsTransportsApartAndNeverLendsAClearConnectionForASecureOne() throws Exception {
    RdmaClient client = pooled(ends.bind(echo), 1);
    RdmaClient secure = client.secure(tls(new Authority("ours").client()));

    assertThat(TransportKind.of(borrow(client))).isEqualTo(TransportKind.SHARED_MEMORY);
    assertThat(TransportKind.of(borrow(client.mode(TCP)))).isEqualTo(TransportKind.TCP);
    assertThatThrownBy(secure::connectNow).hasCauseInstanceOf(SSLException.class);
  }

  @Test
  void afterAFallbackLoansDoNotWaitForRdmaAgain() {
    Queue<String> log = ends.fallbackLog();
    AtomicInteger rdmaAttempts = new AtomicInteger();
    RdmaClient client =
        pooled(ends.bind(echo.mode(TCP)), 1)
            .mode(AUTO)
            .doOnChannelInit(
                (observer, channel, remote) ->
                    rdmaAttempts.addAndGet(channel instanceof RdmaSocketChannel ? 1 : 0));

    Channel first = borrow(client);

    assertThat(TransportKind.of(first)).isEqualTo(TransportKind.TCP);
    assertThat(borrow(client)).isSameAs(first);
    assertThat(rdmaAttempts).hasValue(1);
    assertThat(log).hasSize(1);
  }

  @Test
  void anExhaustedPoolIsNoReasonToFallBack() {
    ConnectionProvider pool =
        ConnectionProvider.builder("small")
            .maxConnections(1)
            .pendingAcquireTimeout(Duration.ofMillis(100))
            .build();
    RdmaClient client =
        RdmaClient.create(ends.closeLater(pool))
            .port(ends.bind(echo).port())
            .mode(AUTO)
            .fallbackAfter(PATIENCE);
    assertThat(ends.roundTrip(client)).isEqualTo(TransportKind.SHARED_MEMORY);

    assertThatThrownBy(client::connectNow).hasMessageContaining("pending");
  }
}
