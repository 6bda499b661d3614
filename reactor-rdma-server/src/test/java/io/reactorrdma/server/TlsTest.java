package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Authority.tls;
import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.SslProvider;

class TlsTest {
  private static final String HOST = "127.0.0.1";
  private static Authority ours;
  private static Authority stranger;

  @RegisterExtension final Ends ends = new Ends();

  @BeforeAll
  static void makeAuthorities() throws Exception {
    ours = new Authority("ours");
    stranger = new Authority("stranger");
  }

  static RespValue whoAmI(Request request) {
    SslHandler tls = request.session().connection().channel().pipeline().get(SslHandler.class);
    try {
      return RespValue.bulk(tls.engine().getSession().getPeerPrincipal().getName());
    } catch (SSLPeerUnverifiedException e) {
      return RespValue.nil();
    }
  }

  private DisposableServer bind(RdmaServer server) {
    return ends.bind(server.host(HOST));
  }

  private RespClient resp(RdmaClient transport) {
    return ends.closeLater(RespClient.builder(transport).build());
  }

  @ParameterizedTest
  @CsvSource({
    "RDMA, RDMA, SHARED_MEMORY",
    "AUTO, AUTO, SHARED_MEMORY",
    "AUTO, TCP, TCP",
    "TCP, AUTO, TCP"
  })
  void noTransportCarriesTheTextInClear(
      TransportMode serverMode, TransportMode clientMode, TransportKind expected) throws Exception {
    Queue<String> wire = new ConcurrentLinkedQueue<>();
    SslContext serverTls = ours.server(HOST).build();
    SslContext clientTls = ours.client().build();
    DisposableServer server =
        bind(
            ECHO.mode(serverMode)
                .secure(spec -> spec.sslContext(serverTls))
                .doOnChannelInit(
                    (o, channel, a) -> channel.pipeline().addFirst(new Recorder(wire))));
    Connection connection =
        ends.connect(client(server, clientMode).secure(spec -> spec.sslContext(clientTls)));
    String text = "a secret ".repeat(100_000); // Several windows.

    Ends.echo(connection, text).block(PATIENCE);

    assertThat(TransportKind.of(connection.channel())).isEqualTo(expected);
    String seen = String.join("", wire);
    assertThat(seen.length()).isGreaterThan(text.length());
    assertThat(seen.contains("a secret")).isFalse();
  }

  @Test
  void aCertificateForAnotherHostOrFromAStrangerFailsAndIsNoReasonToFallBack() throws Exception {
    Queue<String> fallbacks = ends.fallbackLog();
    for (SslProvider wrong :
        new SslProvider[] {tls(ours.server("127.0.0.2")), tls(stranger.server(HOST))}) {
      DisposableServer rdma = bind(ECHO.port(Machine.freePort()).secure(wrong));
      bind(ECHO.mode(TCP).port(rdma.port()).secure(tls(ours.server(HOST))));
      RdmaClient client = client(rdma, AUTO).secure(tls(ours.client()));

      assertThatThrownBy(client::connectNow).hasCauseInstanceOf(SSLHandshakeException.class);
      assertThat(ends.roundTrip(client.mode(TCP))).isEqualTo(TransportKind.TCP);
    }
    assertThat(fallbacks).isEmpty();
  }

  @Test
  void aHandshakeThatIsCutOffOrUnansweredIsNoReasonToFallBack() throws Exception {
    SslContext context = ours.client().build();
    RdmaServer closing = RdmaServer.create().handle((in, out) -> in.receive().next().then());
    RdmaServer silent = RdmaServer.create().handle((in, out) -> in.receive().then());
    AtomicInteger overTcp = new AtomicInteger();
    for (RdmaServer broken : new RdmaServer[] {closing, silent}) {
      DisposableServer rdma = bind(broken.port(Machine.freePort()));
      bind(
          ECHO.mode(TCP)
              .port(rdma.port())
              .doOnChannelInit((o, channel, a) -> overTcp.incrementAndGet())
              .secure(tls(ours.server(HOST))));

      assertThatThrownBy(
              client(rdma, AUTO)
                      .secure(s -> s.sslContext(context).handshakeTimeout(Duration.ofMillis(500)))
                  ::connectNow)
          .hasCauseInstanceOf(IOException.class);
    }
    assertThat(overTcp).hasValue(0);
  }

  @Test
  void aFallbackToAServerInClearFails() throws Exception {
    DisposableServer clear = bind(ECHO.mode(TCP));

    assertThatThrownBy(client(clear, AUTO).secure(tls(ours.client()))::connectNow)
        .hasCauseInstanceOf(SSLException.class);
  }

  @ParameterizedTest
  @CsvSource({"RDMA, SHARED_MEMORY", "TCP, TCP"})
  void mutualTlsAdmitsOnlyClientsOfTheAuthorityAndNamesThem(
      TransportMode mode, TransportKind expected) throws Exception {
    AtomicInteger admitted = new AtomicInteger();
    DisposableServer server =
        bind(
            RdmaServer.create()
                .mode(AUTO)
                .secure(tls(ours.mutualServer(HOST)))
                .doOnConnection(connection -> admitted.incrementAndGet())
                .handle(RespHandler.builder().immediate("WHOAMI", 1, TlsTest::whoAmI).build()));
    RdmaClient clear = client(server, mode);

    for (RdmaClient refused :
        new RdmaClient[] {
          clear,
          clear.secure(tls(ours.client())),
          clear.secure(tls(stranger.identify(ours.client(), "mallory")))
        }) {
      Mono<RespValue> call = resp(refused).call("PING");
      assertThatThrownBy(() -> call.block(PATIENCE)).hasCauseInstanceOf(IOException.class);
    }
    assertThat(admitted).hasValue(0);

    RespClient alice = resp(clear.secure(tls(ours.identify(ours.client(), "alice"))));
    assertThat(alice.call("WHOAMI").block(PATIENCE).asString()).isEqualTo("CN=alice");
    assertThat(alice.transport()).contains(expected);
  }

  @Test
  void aContextForTheWrongEndIsRefusedAtOnce() {
    assertThatThrownBy(() -> ECHO.secure(tls(ours.client()))).hasMessageContaining("forServer");
    assertThatThrownBy(() -> RdmaClient.create().mode(RDMA).secure(tls(ours.server(HOST))))
        .hasMessageContaining("forClient");
  }

  private static final class Recorder extends ChannelInboundHandlerAdapter {
    private final Queue<String> wire;

    Recorder(Queue<String> wire) {
      this.wire = wire;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      wire.add(((ByteBuf) message).toString(ISO_8859_1));
      context.fireChannelRead(message);
    }
  }
}
