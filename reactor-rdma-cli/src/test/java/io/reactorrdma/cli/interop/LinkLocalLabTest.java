package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** A link-local address with a scope, by each way of naming a host. */
@ChangesGuest
class LinkLocalLabTest {
  private static final String HOST = "fe80::78%lab0";

  private final Disposable.Composite opened = Disposables.composite();

  @BeforeAll
  static void addTheAddress() {
    Guest.run("ip addr add fe80::78/64 dev lab0 nodad");
  }

  @AfterAll
  static void removeTheAddress() {
    Guest.run("ip addr del fe80::78/64 dev lab0");
  }

  @AfterEach
  void closeAll() {
    opened.dispose();
  }

  private int serve(String host) {
    DisposableServer server =
        RdmaServer.create()
            .host(host)
            .port(0)
            .handle(RespHandler.builder().include(Cache.create()).build())
            .bindNow(PATIENCE);
    opened.add(server);
    return server.port();
  }

  private void assertThatItEchoes(RespClient.Builder builder, int bytes) {
    RespClient client = builder.timeout(PATIENCE).build();
    opened.add(client);
    assertThat(client.call("ECHO", "x".repeat(bytes)).block(PATIENCE).asString()).hasSize(bytes);
  }

  private static RespClient.Builder dial(String host, int port) {
    return RespClient.builder(RdmaClient.create().host(host).port(port));
  }

  @Test
  void serversClientsAndCommandsTakeIt() {
    int port = serve(HOST);

    assertThatItEchoes(dial(HOST, port), 1 << 20);
    assertThatItEchoes(
        RespClient.builder(RdmaClient.create()).addresses("[" + HOST + "]:" + port), 10);
    Invocation.of("cli -h " + HOST + " -p " + port + " SET key value").exitedWith(0);
    RespClient client = dial(HOST, port).timeout(PATIENCE).build();
    opened.add(client);
    assertThat(client.call("GET", "key").block(PATIENCE).asString()).isEqualTo("value");
  }

  @Test
  void endpointsTakeIt() {
    RdmaEndpoints endpoints = RdmaEndpoints.create();
    RdmaListener listener = endpoints.listen(new InetSocketAddress(HOST, 0)).block(PATIENCE);
    var accepted = listener.requests().next().flatMap(ConnectRequest::accept).toFuture();

    RdmaEndpoint client =
        endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect).block(PATIENCE);
    RdmaEndpoint server = Mono.fromFuture(accepted).block(PATIENCE);

    assertThat(server.remoteAddress()).isEqualTo(client.localAddress());
    Mono.when(client.close(), server.close(), listener.close()).block(PATIENCE);
  }

  @Test
  void theScopeThatReactorNettyDropsIsFoundAgain() {
    DisposableServer server =
        TcpServer.create()
            .runOn(RdmaLoopResources.create())
            .host(HOST)
            .handle((in, out) -> out.sendString(Mono.just("hello")))
            .bindNow(PATIENCE);
    opened.add(server);

    assertThat(
            TcpClient.newConnection()
                .runOn(RdmaLoopResources.create())
                .host(HOST)
                .port(server.port())
                .connect()
                .flatMap(connection -> connection.inbound().receive().aggregate().asString())
                .block(PATIENCE))
        .isEqualTo("hello");
  }

  @Test
  void betweenTwoDevicesTheScopeDecidesAndNothingIsGuessed() {
    Guest.run(
        "ip link add lab0.8 type dummy && ip addr add fe80::78/64 dev lab0.8 nodad && ip link set lab0.8 up && rdma link add rxe8 type rxe netdev lab0.8");
    try {
      int port = serve(HOST);
      int other = serve("fe80::78%lab0.8");

      assertThatItEchoes(dial(HOST, port), 10);
      assertThatItEchoes(
          RespClient.builder(RdmaClient.create()).addresses("[fe80::78%lab0.8]:" + other), 10);
      assertThatThrownBy(() -> RdmaClient.create().host("fe80::78").port(port).connectNow(PATIENCE))
          .hasMessageContainingAll("[lab0, lab0.8]", HOST);
    } finally {
      opened.dispose();
      Guest.run("rdma link delete rxe8 && ip link delete lab0.8");
    }
  }

  @Test
  @Tag("full")
  void theServeCommandTakesIt() {
    try (ServerProcess server = ServerProcess.serve("--bind", HOST, "--no-auth")) {
      assertThatItEchoes(dial(HOST, server.port()), 10);
    }
  }
}
