package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportKind.SHARED_MEMORY;
import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.netty.channel.DefaultChannelId;
import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.netty.ChannelBindException;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

class ModesTest {
  @RegisterExtension final Ends ends = new Ends();
  private Queue<String> log;

  @BeforeEach
  void watchTheLog() {
    log = ends.fallbackLog();
  }

  private void assertFallsBack(RdmaClient client, Fallback expected) {
    long before = expected.count();
    log.clear();

    assertThat(ends.roundTrip(client)).isEqualTo(TransportKind.TCP);

    assertThat(expected.count()).isEqualTo(before + 1);
    assertThat(log).singleElement().asString().contains("TCP (" + expected.reason() + ")");
  }

  @Test
  void anAutoServerHasOneHandlerAndOnePortForBothTransports() {
    Queue<TransportKind> seen = new ConcurrentLinkedQueue<>();
    DisposableServer server =
        ends.bind(ECHO.mode(AUTO).doOnConnection(c -> seen.add(TransportKind.of(c.channel()))));

    assertThat(ends.roundTrip(client(server, RDMA))).isEqualTo(SHARED_MEMORY);
    assertThat(ends.roundTrip(client(server, AUTO))).isEqualTo(SHARED_MEMORY);
    assertThat(ends.roundTrip(client(server, TCP))).isEqualTo(TransportKind.TCP);

    eventually(
        () ->
            assertThat(seen)
                .containsExactlyInAnyOrder(SHARED_MEMORY, SHARED_MEMORY, TransportKind.TCP));
    assertThat(TransportKind.of(server.channel())).isEqualTo(SHARED_MEMORY);
    assertThat(log).isEmpty();
  }

  @Test
  void theOtherModesUseTheirOwnTransportAlone() {
    DisposableServer rdma = ends.bind(ECHO);
    DisposableServer tcp = ends.bind(ECHO.mode(TCP));

    assertThatThrownBy(client(rdma, TCP)::connectNow).hasCauseInstanceOf(ConnectException.class);
    assertThatThrownBy(client(tcp, RDMA)::connectNow).hasMessageContaining("no RDMA server");
    assertThat(TransportKind.of(tcp.channel())).isEqualTo(TransportKind.TCP);
  }

  @Test
  void cancellingABindThatHasSucceededLeavesBothListeners() {
    DisposableServer server =
        ends.closeLater(ECHO.mode(AUTO).bind().flux().take(1).blockLast(PATIENCE));

    assertThat(ends.roundTrip(client(server, RDMA))).isEqualTo(SHARED_MEMORY);
    assertThat(ends.roundTrip(client(server, TCP))).isEqualTo(TransportKind.TCP);
  }

  @ParameterizedTest
  @EnumSource(names = {"TCP", "AUTO"})
  void maxConnectionsBoundsTcpToo(TransportMode mode) {
    DisposableServer server = ends.bind(ECHO.mode(mode).settings(s -> s.withMaxConnections(1)));
    ends.roundTrip(client(server, TCP));

    Connection extra = ends.connect(client(server, TCP));

    assertThat(extra.inbound().receive().then().onErrorComplete().toFuture())
        .succeedsWithin(PATIENCE);
  }

  @Test
  void noRouteIsAReasonOfItsOwn() {
    assertThat(Fallback.ofConnectFailure(new NoRouteToHostException()))
        .isEqualTo(Fallback.CLIENT_UNREACHABLE);
  }

  @Test
  void aRefusedClientFallsBack() {
    assertFallsBack(client(ends.bind(ECHO.mode(TCP)), AUTO), Fallback.CLIENT_REFUSED);
  }

  @Test
  void aRejectedClientFallsBack() {
    DisposableServer server =
        ends.bind(ECHO.port(Machine.freePort()).settings(s -> s.withMaxConnections(1)));
    ends.bind(ECHO.mode(TCP).port(server.port()));
    ends.roundTrip(client(server, RDMA));

    assertFallsBack(client(server, AUTO), Fallback.CLIENT_REJECTED);
  }

  @Test
  void anUnansweredClientFallsBackAtItsDeadline() {
    DisposableServer server = ends.bindSilentOnRdma(ECHO.port(Machine.freePort()));

    assertFallsBack(
        client(server, AUTO).fallbackAfter(Duration.ofMillis(100)), Fallback.CLIENT_TIMEOUT);
    assertThat(log.peek()).contains("100 ms");
  }

  @Test
  void withNoDeviceBothEndsUseTcpAndSaySo() {
    assumeFalse(RdmaProvider.disni().isAvailable(), "this machine has a device");
    long before = Fallback.SERVER_UNAVAILABLE.count();

    DisposableServer server = ends.bind(ECHO.mode(AUTO).provider(RdmaProvider.disni()));

    assertThat(TransportKind.of(server.channel())).isEqualTo(TransportKind.TCP);
    assertThat(Fallback.SERVER_UNAVAILABLE.count()).isEqualTo(before + 1);
    assertThat(log)
        .singleElement()
        .asString()
        .contains(":" + server.port(), RdmaProvider.disni().unavailabilityCause().getMessage());
    assertFallsBack(
        client(server, AUTO).provider(RdmaProvider.disni()), Fallback.CLIENT_UNAVAILABLE);
  }

  @Test
  void aWildcardFallsBackExactlyWhenOtherHostsHaveOnlyTcp() {
    DisposableServer server = ends.bind(ECHO.mode(AUTO).host("0.0.0.0"));

    assertThat(log).hasSize(RdmaProvider.disni().isAvailable() ? 0 : 1);
    assertThat(ends.roundTrip(client(server, AUTO).host("127.0.0.1"))).isEqualTo(SHARED_MEMORY);
    assertThat(ends.roundTrip(client(server, TCP).host("127.0.0.1"))).isEqualTo(TransportKind.TCP);
  }

  @Test
  void aServerThatIsDownIsAnErrorWithBothCausesAndNoFallback() {
    DisposableServer server = ends.bind(ECHO.mode(AUTO));
    server.disposeNow();

    assertThatThrownBy(client(server, AUTO)::connectNow)
        .cause()
        .isInstanceOf(ConnectException.class)
        .satisfies(
            tcp ->
                assertThat(tcp.getSuppressed())
                    .anyMatch(rdma -> rdma.getMessage().contains("no RDMA server")));
    assertThat(log).isEmpty();
  }

  @Test
  void aPortInUseOnEitherTransportFailsTheBindAndLeavesNothingListening() {
    DisposableServer rdma = ends.bind(ECHO);
    DisposableServer tcp = ends.bind(ECHO.mode(TCP));

    for (DisposableServer taken : new DisposableServer[] {rdma, tcp}) {
      assertThatThrownBy(ECHO.mode(AUTO).port(taken.port())::bindNow)
          .isInstanceOf(ChannelBindException.class)
          .hasMessageContaining("already in use");
    }

    assertThatThrownBy(client(rdma, TCP)::connectNow).hasMessageContaining("refused");
    assertThatThrownBy(client(tcp, RDMA)::connectNow).hasMessageContaining("refused");
  }

  @Test
  void callbacksRunOnceHoweverManyTransportsAreInvolved() {
    Queue<String> calls = new ConcurrentLinkedQueue<>();
    DisposableServer server =
        ends.bind(
            ECHO.mode(AUTO)
                .doOnBind(config -> calls.add("bind " + config.mode()))
                .doOnBound(bound -> calls.add("bound"))
                .doOnUnbound(bound -> calls.add("unbound")));
    server.disposeNow();
    eventually(() -> assertThat(calls).containsExactly("bind AUTO", "bound", "unbound"));
    calls.clear();

    ends.roundTrip(
        client(ends.bind(ECHO.mode(TCP)), AUTO)
            .doOnConnect(config -> calls.add("connect " + config.mode()))
            .doOnConnected(connection -> calls.add("connected")));

    eventually(() -> assertThat(calls).containsExactly("connect AUTO", "connected"));
  }

  @Test
  void aRespClientSaysWhereItIsAndLooksAgainWhenItReconnects() {
    RdmaServer resp = RdmaServer.create().handle(RespHandler.builder().build());
    DisposableServer tcp = ends.bind(resp.mode(TCP));
    RespClient client = ends.closeLater(RespClient.builder(client(tcp, AUTO)).build());
    assertThat(client.transport()).isEmpty();

    client.call("PING").block(PATIENCE);
    assertThat(client.transport()).contains(TransportKind.TCP);

    tcp.disposeNow(PATIENCE);
    eventually(() -> assertThat(client.transport()).isEmpty());
    ends.bind(resp.port(tcp.port()));
    client.call("PING").retry(1).block(PATIENCE);
    assertThat(client.transport()).contains(SHARED_MEMORY);
  }

  @Test
  void aRespClientFallsBackInTimeForItsOwnTimeout() {
    DisposableServer server =
        ends.bindSilentOnRdma(
            RdmaServer.create().port(Machine.freePort()).handle(RespHandler.builder().build()));
    RespClient client =
        ends.closeLater(
            RespClient.builder(client(server, AUTO)).timeout(Duration.ofSeconds(4)).build());

    assertThat(client.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
    assertThat(client.transport()).contains(TransportKind.TCP);
  }

  @Test
  void aStreamHasItsConnectionsTransport() {
    Connection connection = ends.connect(client(ends.bind(ECHO), RDMA));

    assertThat(
            TransportKind.of(
                new EmbeddedChannel(
                    connection.channel(), DefaultChannelId.newInstance(), true, false)))
        .isEqualTo(SHARED_MEMORY);
    assertThatThrownBy(() -> TransportKind.of(new RdmaSocketChannel()))
        .hasMessageContaining("connect it first");
  }

  @Test
  void aDeadlineThatCannotWorkIsRefused() {
    assertThatThrownBy(() -> RdmaClient.create().fallbackAfter(Duration.ZERO))
        .hasMessage("fallbackAfter must be from 1 ms to 1 day, not PT0S");
  }
}
