package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.Leg;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.assertj.core.util.introspection.FieldSupport;

/** Makes connections in mode AUTO, and breaks their legs. */
abstract class MovesFixture extends ChannelFixture {
  final TransportKind kind;
  final RdmaSettings settings;

  MovesFixture(Fabric fabric) {
    super(fabric);
    this.kind = TransportKind.over(fabric.provider);
    // On one host, a client that found no card would take shared memory.
    this.settings = kind == TransportKind.RDMA ? QUIET.withProvider(fabric.provider) : QUIET;
  }

  void useNioLoops() {
    loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    fabric.closeLater(() -> loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync());
  }

  InetSocketAddress serve(RdmaSettings with) {
    ServerBootstrap bootstrap =
        new ServerBootstrap()
            .group(loops)
            .channel(DualServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, with)
            .option(RdmaChannelOption.LISTEN_ON_RDMA, false)
            .childOption(RdmaChannelOption.FALLBACK_AFTER, PATIENCE)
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
                    side.active.thenRun(() -> accepted.add(side));
                  }
                });
    return (InetSocketAddress) closeLater(done(bootstrap.bind(fabric.address(0)))).localAddress();
  }

  Bootstrap clientOf(PeerKind peer, RdmaSettings with, ChannelHandler handler) {
    return new Bootstrap()
        .group(loops)
        .channel(RdmaSocketChannel.class)
        .option(RdmaChannelOption.SETTINGS, with)
        .option(RdmaChannelOption.MODE, TransportMode.AUTO)
        .option(RdmaChannelOption.FALLBACK_AFTER, PATIENCE)
        .option(RdmaChannelOption.PEER, peer)
        .handler(handler);
  }

  /** Connects, and sets {@link #server} to the other end. */
  RdmaSocketChannel open(InetSocketAddress address, RdmaSettings with, ChannelHandler handler) {
    Channel channel = closeLater(done(clientOf(PeerKind.RESP, with, handler).connect(address)));
    server = take(accepted);
    return (RdmaSocketChannel) channel;
  }

  RdmaSocketChannel open() {
    client = new Side();
    return open(serve(settings), settings, client);
  }

  static Future<TransportKind> tryToMove(Channel channel) {
    Future<TransportKind> moved = ((RdmaSocketChannel) channel).moveNow();
    assertThat(moved.awaitUninterruptibly(PATIENCE.toMillis())).as("finished").isTrue();
    return moved;
  }

  void move(Channel channel) {
    assertThat(tryToMove(channel).syncUninterruptibly().getNow()).isEqualTo(kind);
    awaitPath(server.channel, kind);
  }

  static void awaitPath(Channel channel, TransportKind path) {
    await()
        .pollInterval(Duration.ofMillis(2))
        .atMost(PATIENCE)
        .until(() -> TransportKind.of(channel) == path);
  }

  static void allowHalfClosure(Side side) {
    side.channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
  }

  static Channel socketOf(Channel channel) {
    return FieldSupport.EXTRACTION.fieldValue("carrier.socket", Channel.class, channel);
  }

  /** Ends one end's leg as a removed device does: at once, and with its completions unread. */
  static void breakLeg(Channel channel) {
    on(
        channel.eventLoop(),
        () -> {
          FieldSupport.EXTRACTION
              .fieldValue("carrier.mover.leg", Leg.class, channel)
              .connection()
              .abort(new RdmaException("broken on purpose"));
          return true;
        });
  }
}
