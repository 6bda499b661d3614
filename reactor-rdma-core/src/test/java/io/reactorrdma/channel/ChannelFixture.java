package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Makes channels that are closed when the test ends. */
abstract class ChannelFixture {
  /** With no probes to hide it, a lost wake-up shows as a hang. */
  static final RdmaSettings QUIET =
      RdmaSettings.defaults()
          .withKeepalive(Duration.ZERO)
          .withDeadPeerTimeout(Duration.ZERO)
          .withCloseTimeout(PATIENCE)
          .withConnectTimeout(PATIENCE);

  @RegisterExtension final Fabric fabric;
  final BlockingQueue<Side> accepted = new LinkedTransferQueue<>();

  /** Holds each accepted channel before it is active, too. */
  final BlockingQueue<Side> arrived = new LinkedTransferQueue<>();

  EventLoopGroup loops = DefaultLoops.group();
  byte[] greeting;
  boolean echoes;
  Side client;
  Side server;

  ChannelFixture(Fabric fabric) {
    this.fabric = fabric;
  }

  RdmaServerSocketChannel listen(InetSocketAddress address, RdmaSettings settings) {
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops)
            .channel(RdmaServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    Side side = new Side();
                    closeLater(channel).pipeline().addLast(side);
                    side.channel = channel;
                    side.echo = echoes;
                    if (greeting != null) {
                      side.send(greeting);
                    }
                    arrived.add(side);
                    side.active.thenRun(() -> accepted.add(side));
                  }
                })
            .bind(address);
    return (RdmaServerSocketChannel) closeLater(done(bound));
  }

  InetSocketAddress listen(RdmaSettings settings) {
    return listen(fabric.address(0), settings).localAddress();
  }

  ChannelFuture dial(InetSocketAddress address, RdmaSettings settings, Side side) {
    ChannelFuture connected =
        new Bootstrap()
            .group(loops)
            .channel(RdmaSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, settings)
            .handler(side)
            .connect(address);
    closeLater(connected.channel());
    return connected;
  }

  void connect(RdmaSettings settings) {
    connect(listen(settings), settings);
  }

  void connect(InetSocketAddress address, RdmaSettings settings) {
    client = new Side();
    done(dial(address, settings, client));
    server = take(accepted);
  }

  void assertThatBytesFlowBothWays() {
    int before = client.receivedCount.get();
    server.echo = true;
    client.send(new byte[] {1, 2, 3});
    assertThat(client.awaitBytes(before + 3)).endsWith(1, 2, 3);
  }

  Channel closeLater(Channel channel) {
    fabric.closeLater(
        () -> {
          if (!channel.closeFuture().isDone()) {
            done(channel.close());
          }
        });
    return channel;
  }

  static Channel done(ChannelFuture future) {
    assertThat(future.awaitUninterruptibly(PATIENCE.toMillis())).as("finished").isTrue();
    return future.syncUninterruptibly().channel();
  }
}
