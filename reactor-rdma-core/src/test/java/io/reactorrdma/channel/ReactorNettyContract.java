package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.Channel;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.CloseableChannel;
import io.rsocket.transport.netty.server.TcpServerTransport;
import io.rsocket.util.DefaultPayload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRoutes;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Stock Reactor Netty and RSocket on {@link RdmaLoopResources}. */
abstract class ReactorNettyContract {
  static final RdmaSettings SETTINGS = RdmaSettings.defaults().withWindowMemory(64 * 1024);
  static final RdmaLoopResources LOOPS = RdmaLoopResources.create(SETTINGS);

  @RegisterExtension final Fabric fabric;
  private final TransportKind kind;
  private final Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
  private final Queue<Channel> dialled = new ConcurrentLinkedQueue<>();

  ReactorNettyContract(Fabric fabric, TransportKind kind) {
    this.fabric = fabric;
    this.kind = kind;
  }

  @AfterEach
  void bothEndsUsedTheTransportAndItsSettings() {
    for (Queue<Channel> side : List.of(accepted, dialled)) {
      assertThat(side).isNotEmpty();
      for (Channel channel : side) {
        assertThat(TransportKind.of(channel)).isEqualTo(kind);
        assertThat(channel.config().getOption(RdmaChannelOption.SETTINGS).windowMemory())
            .isEqualTo(SETTINGS.windowMemory());
      }
    }
  }

  HttpClient serve(HttpProtocol protocol, Consumer<HttpServerRoutes> routes) {
    DisposableServer server =
        HttpServer.create()
            .runOn(LOOPS)
            .bindAddress(() -> fabric.address(0))
            .protocol(protocol)
            .doOnChannelInit((observer, channel, address) -> accepted.add(channel))
            .route(routes)
            .bindNow(PATIENCE);
    fabric.closeLater(() -> server.disposeNow(PATIENCE));
    ConnectionProvider pool = ConnectionProvider.create("test", 1);
    fabric.closeLater(() -> pool.disposeLater().block(PATIENCE));
    fabric.closeLater(() -> dialled.forEach(Channel::close));
    return HttpClient.create(pool)
        .runOn(LOOPS)
        .remoteAddress(server::address)
        .protocol(protocol)
        .doOnChannelInit((observer, channel, address) -> dialled.add(channel));
  }

  static HttpServerRoutes hello(HttpServerRoutes routes) {
    return routes.get("/", (request, response) -> response.sendString(Mono.just("hello")));
  }

  static String get(HttpClient client, String uri) {
    return client.get().uri(uri).responseContent().aggregate().asString().block(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2C"})
  void bodiesLargerThanTheWindowAreEchoedOnOnePooledConnection(HttpProtocol protocol) {
    HttpClient client =
        serve(
            protocol,
            routes ->
                routes.post(
                    "/",
                    (request, response) ->
                        response
                            .header("protocol", request.protocol())
                            .send(request.receive().retain())));
    byte[] body = Fabric.randomBytes(300_000);
    for (int i = 0; i < 2; i++) {
      byte[] echoed =
          client
              .post()
              .uri("/")
              .send((request, out) -> out.sendByteArray(Mono.just(body)))
              .responseSingle(
                  (response, bytes) -> {
                    assertThat(response.responseHeaders().get("protocol"))
                        .isEqualTo(protocol == HttpProtocol.H2C ? "HTTP/2.0" : "HTTP/1.1");
                    return bytes.asByteArray();
                  })
              .block(PATIENCE);
      assertThat(echoed).isEqualTo(body);
    }
    assertThat(accepted).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2C"})
  void aFileIsServed(HttpProtocol protocol, @TempDir Path folder) throws IOException {
    byte[] content = Fabric.randomBytes(500_001);
    Path file = Files.write(folder.resolve("file"), content);
    HttpClient client = serve(protocol, routes -> routes.file("/file", file));
    assertThat(
            client.get().uri("/file").responseContent().aggregate().asByteArray().block(PATIENCE))
        .isEqualTo(content);
  }

  @Test
  void aWebSocketCarriesFramesBothWays() {
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.ws(
                    "/", (in, out) -> out.sendString(in.receive().asString().map("re "::concat))));
    List<String> replies =
        client
            .websocket()
            .uri("/")
            .handle(
                (in, out) ->
                    in.receive()
                        .asString()
                        .take(3)
                        .mergeWith(
                            out.sendString(Flux.just("a", "b", "c")).then().cast(String.class)))
            .collectList()
            .block(PATIENCE);
    assertThat(replies).containsExactly("re a", "re b", "re c");
  }

  @Test
  @Needs(notIwarp = true)
  void aClientOnOrdinaryLoopsFindsNoTcpListener() {
    HttpClient client = serve(HttpProtocol.HTTP11, ReactorNettyContract::hello);
    assertThat(get(client, "/")).isEqualTo("hello");
    HttpClient tcp = HttpClient.create().remoteAddress(client.configuration().remoteAddress());
    assertThatThrownBy(() -> get(tcp, "/")).hasMessageContaining("Connection refused");
  }

  @Test
  void rsocketStreams() {
    CloseableChannel server =
        RSocketServer.create(
                SocketAcceptor.forRequestStream(
                    request -> {
                      String prefix = request.getDataUtf8();
                      return Flux.range(0, 200).map(i -> DefaultPayload.create(prefix + i));
                    }))
            .bind(
                TcpServerTransport.create(
                    TcpServer.create()
                        .runOn(LOOPS)
                        .bindAddress(() -> fabric.address(0))
                        .doOnConnection(connection -> accepted.add(connection.channel()))))
            .block(PATIENCE);
    fabric.closeLater(server::dispose);
    RSocket client =
        RSocketConnector.connectWith(
                TcpClientTransport.create(
                    TcpClient.newConnection()
                        .runOn(LOOPS)
                        .remoteAddress(server::address)
                        .doOnConnected(connection -> dialled.add(connection.channel()))))
            .block(PATIENCE);
    fabric.closeLater(client::dispose);
    assertThat(
            client
                .requestStream(DefaultPayload.create("n"))
                .limitRate(16)
                .map(Payload::getDataUtf8)
                .collectList()
                .block(PATIENCE))
        .hasSize(200)
        .startsWith("n0")
        .endsWith("n199");
  }
}
