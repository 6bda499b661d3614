package io.reactorrdma.verbs.shm;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What each end does when the process at the other has another wire version. */
class OtherVersionTest {
  @RegisterExtension final Fabric fabric = Fabric.shm();

  private static Path socketOf(InetSocketAddress address) {
    ShmProvider provider = (ShmProvider) RdmaProvider.shm();
    return ShmListener.find(Fabric.on(provider.control(), provider::folder), address);
  }

  /** Returns a message of version 3, whose body means nothing to ours. */
  private static ByteBuffer message(int kind) {
    return ByteBuffer.wrap(new byte[] {(byte) kind, 0, 2, 3, -1});
  }

  private static ChannelFuture dialAnotherVersion(InetSocketAddress address, TransportMode mode)
      throws IOException {
    Path path = socketOf(address);
    try (var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(path));
      ChannelFuture connect =
          new Bootstrap()
              .group(DefaultLoops.group())
              .channel(RdmaSocketChannel.class)
              .option(RdmaChannelOption.MODE, mode)
              .option(RdmaChannelOption.FALLBACK_AFTER, PATIENCE.multipliedBy(2))
              .handler(new ChannelInboundHandlerAdapter())
              .connect(address);
      try (var client = listener.accept()) {
        client.read(ByteBuffer.allocate(1024));
        client.write(message(3));
      }
      assertThat(connect.awaitUninterruptibly(PATIENCE.toMillis())).as("finished").isTrue();
      return connect;
    } finally {
      Files.deleteIfExists(path);
    }
  }

  private ServerSocket listenOnTcp() throws IOException {
    return new ServerSocket(0, 1, fabric.address(0).getAddress());
  }

  @Test
  void aServerAnswersWithARejectionThatHasItsOwnVersionAndHangsUp() throws IOException {
    Path path = socketOf(new RawEnd.Listener(fabric, fabric.address(0)).address);

    try (var client = java.nio.channels.SocketChannel.open(UnixDomainSocketAddress.of(path))) {
      client.write(message(1));

      byte[] answer = Channels.newInputStream(client).readAllBytes();
      assertThat(answer).startsWith(3, 0, answer.length - 3, 2);
    }
  }

  @Test
  void aClientNamesBothVersions() throws IOException {
    try (ServerSocket tcp = listenOnTcp()) {
      assertThat(dialAnotherVersion(fabric.address(tcp.getLocalPort()), TransportMode.RDMA).cause())
          .isInstanceOf(ConnectionRejectedException.class)
          .hasMessageContaining("it has wire version 3, and this process has 2");
    }
  }

  @Test
  void modeAutoTakesTcpWhereTheChannelHalfClosesAsASocketDoes() throws IOException {
    try (ServerSocket tcp = listenOnTcp()) {
      ChannelFuture connect =
          dialAnotherVersion(fabric.address(tcp.getLocalPort()), TransportMode.AUTO);
      SocketChannel channel = (SocketChannel) connect.syncUninterruptibly().channel();

      try (Socket accepted = tcp.accept()) {
        assertThat(TransportKind.of(channel)).isEqualTo(TransportKind.TCP);
        assertThat(channel.localAddress()).isEqualTo(accepted.getRemoteSocketAddress());
        channel.shutdownOutput().syncUninterruptibly();
        assertThat(accepted.getInputStream().read()).isEqualTo(-1);
        assertThat(channel.isOutputShutdown()).isTrue();
        assertThat(channel.isShutdown()).isFalse();
      } finally {
        channel.close().syncUninterruptibly();
      }
    }
  }
}
