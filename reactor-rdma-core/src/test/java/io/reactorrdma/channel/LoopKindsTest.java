package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** The sockets of mode AUTO suit whichever kind of event loop the user brings. */
class LoopKindsTest {
  @RegisterExtension final Fabric fabric = Fabric.shm();

  @ParameterizedTest
  @ValueSource(strings = {"io_uring", "epoll", "nio"})
  void bothEndsUseBothTransports(String kind) {
    assumeTrue(!kind.equals("io_uring") || IoUring.isAvailable(), "This host has no io_uring");
    IoHandlerFactory handlers =
        switch (kind) {
          case "io_uring" -> IoUringIoHandler.newFactory();
          case "epoll" -> EpollIoHandler.newFactory();
          default -> NioIoHandler.newFactory();
        };
    EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, handlers);
    fabric.closeLater(() -> group.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync());
    RdmaLoopResources loops = RdmaLoopResources.create(RdmaSettings.defaults(), group);
    RdmaLoopResources auto = loops.mode(TransportMode.AUTO).fallbackAfter(PATIENCE);
    RdmaLoopResources tcp = loops.mode(TransportMode.TCP);

    assertThat(transportBetween(auto, tcp)).isEqualTo(TransportKind.TCP);
    assertThat(transportBetween(tcp, auto)).isEqualTo(TransportKind.TCP);
    assertThat(transportBetween(auto.mode(TransportMode.RDMA), auto))
        .isEqualTo(TransportKind.SHARED_MEMORY);
  }

  private TransportKind transportBetween(RdmaLoopResources client, RdmaLoopResources server) {
    DisposableServer bound =
        TcpServer.create()
            .runOn(server)
            .bindAddress(() -> fabric.address(0))
            .handle((in, out) -> out.sendString(Mono.just("hello")).neverComplete())
            .bindNow(PATIENCE);
    fabric.closeLater(() -> bound.disposeNow(PATIENCE));
    Connection connection =
        TcpClient.newConnection().runOn(client).remoteAddress(bound::address).connectNow(PATIENCE);
    fabric.closeLater(() -> connection.disposeNow(PATIENCE));
    TransportKind kind = TransportKind.of(connection.channel());
    assertThat(connection.inbound().receive().asString().blockFirst(PATIENCE)).isEqualTo("hello");
    return kind;
  }
}
