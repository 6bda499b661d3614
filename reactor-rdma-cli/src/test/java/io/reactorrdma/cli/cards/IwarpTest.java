package io.reactorrdma.cli.cards;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.testing.Cards;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Shim;
import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** What follows from having no RNR retries, and few immediates or none. */
@Cards
class IwarpTest extends CardFixture {
  private static final int VALKEY_PORT = 7321;

  /** Valkey's programs run on Soft-RoCE as it is. */
  private static Child valkey(String program, String arguments) {
    ProcessBuilder builder = new ProcessBuilder(Machine.valkey(program));
    builder.command().addAll(List.of(arguments.formatted(Machine.labAddress()).split(" ", -1)));
    builder.environment().remove("LD_PRELOAD");
    return Child.start(builder);
  }

  @Test
  void aBurstOfMoreMessagesThanAPausedPeerHasReceivesArrivesWhole() throws InterruptedException {
    use("cxgb4");
    EventLoopGroup serverLoop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    AtomicInteger received = new AtomicInteger();
    int port =
        server(PATIENT)
            .runOn(serverLoop)
            .handle(
                (in, out) ->
                    out.sendString(Mono.just("go"))
                        .then(
                            in.receive()
                                .doOnNext(bytes -> received.addAndGet(bytes.readableBytes()))
                                .then()))
            .bindNow(PATIENCE)
            .port();
    Connection connection = client(port, PATIENT).connectNow(PATIENCE);
    connection.channel().writeAndFlush(Unpooled.wrappedBuffer(new byte[1])).sync();
    await().atMost(PATIENCE).until(() -> received.get() == 1);
    AtomicBoolean paused = new AtomicBoolean(true);
    serverLoop.execute(
        () -> {
          while (paused.get()) {
            // The loop stands still, as in a long garbage collection.
          }
        });

    try {
      for (int i = 0; i < 1500; i++) {
        connection.channel().writeAndFlush(Unpooled.wrappedBuffer(new byte[1])).sync();
      }
    } finally {
      paused.set(false);
    }

    await().atMost(PATIENCE).until(() -> received.get() == 1501);
    serverLoop.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
  }

  @Test
  void valkeyIsReachedIfTheDeviceWritesWithImmediatesAndOtherwiseTheConnectSaysWhyNot() {
    try (Child valkey =
        valkey(
            "valkey-server",
            "--port 0 --protected-mode no --rdma-bind %s --rdma-port " + VALKEY_PORT)) {
      valkey.awaitLine("Ready to accept connections");

      use("irdma-iwarp");
      RespClient client = respClient(VALKEY_PORT, PATIENT);
      assertThatItStores(client, 1_500_000);
      client.dispose();

      use("cxgb4");
      assertThatThrownBy(() -> client(VALKEY_PORT, PATIENT).connectNow(PATIENCE))
          .hasMessageContaining(
              "The device rxe0 has no write with immediate, which Valkey Over RDMA needs");
    }
  }

  @Test
  void aServerThatCannotSpeakValkeysProtocolRejectsItsClientsWithTheReason() {
    use("cxgb4");
    int port = cache(PATIENT).bindNow(PATIENCE).port();
    Mono<RdmaEndpoint> withNoHello =
        RdmaEndpoints.create()
            .resolve(new InetSocketAddress(Machine.labAddress(), port))
            .flatMap(RdmaEndpoint::connect);

    assertThatThrownBy(() -> withNoHello.block(PATIENCE))
        .hasCauseInstanceOf(ConnectionRejectedException.class)
        .hasMessageEndingWith("Use TCP, or a current reactor-rdma at both ends");
    assertThatItStores(respClient(port, PATIENT), 100);
  }

  @Test
  void workThatTheDeviceLacksIsRefusedAndTheConnectionGoesOn() throws IOException {
    use("cxgb4");
    RdmaEndpoint endpoint = endpoint();
    MemoryRegion memory = endpoint.register(8, Access.LOCAL_WRITE).block(PATIENCE);
    RemoteRegion anywhere = RemoteRegion.of(8, 8, 1, Access.REMOTE_ATOMIC, Access.REMOTE_READ);

    for (WorkRequest work :
        List.of(
            WorkRequest.sendWithImmediate(memory, 0, 8, 1),
            WorkRequest.fetchAndAdd(anywhere, 0, 1),
            WorkRequest.read(memory, 0, 8, anywhere, 0))) {
      assertThatThrownBy(() -> endpoint.execute(work).block(PATIENCE))
          .hasMessageContaining("The device rxe0 has no ");
    }

    assertThat(endpoint.register(1).block(PATIENCE).size()).isOne();
    assertThat(Shim.trace()).noneMatch(line -> line.startsWith("refused"));
  }
}
