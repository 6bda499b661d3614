package io.reactorrdma.benchmarks.programs;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.local.LocalChannel;
import io.netty.channel.local.LocalIoHandler;
import io.netty.channel.local.LocalServerChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.endpoint.RdmaIoHandler;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;

/** A connection to an echo server, through Reactor Netty's API or Netty's. Owned by its loop. */
final class Line {
  private final Pings pings = new Pings();
  private final Channel channel;
  private final Consumer<ByteBuf> sender;

  /** Is told how many messages have come back, whenever any have. */
  IntConsumer onEchoes = count -> {};

  private Line(Channel channel, Consumer<ByteBuf> sender) {
    this.channel = channel;
    this.sender = sender;
    channel.closeFuture().addListener(closed -> Rounds.fail(new IOException("The server closed")));
  }

  static Line reactive(Connection connection) {
    Sinks.Many<ByteBuf> outbound = Sinks.unsafe().many().unicast().onBackpressureBuffer();
    Line line = new Line(connection.channel(), ping -> outbound.tryEmitNext(ping).orThrow());
    line.loop()
        .submit(
            () -> {
              connection.outbound().send(outbound.asFlux()).then().subscribe(null, Rounds::fail);
              connection.inbound().receive().subscribe(line::onBytes, Rounds::fail);
            })
        .syncUninterruptibly();
    return line;
  }

  static Line bare(String host, int port) {
    return bare(new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory()), host, port);
  }

  static Line bare(EventLoopGroup loop, String host, int port) {
    Channel channel =
        new Bootstrap()
            .group(loop)
            .channel(RdmaSocketChannel.class)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(host, port)
            .syncUninterruptibly()
            .channel();
    Transport.RDMA.check(channel);
    return on(channel, ping -> channel.writeAndFlush(ping, channel.voidPromise()));
  }

  /** Returns a line to an echo server on the same loop, with no transport between them. */
  static Line local() {
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, LocalIoHandler.newFactory());
    LocalAddress address = new LocalAddress("echo");
    new ServerBootstrap()
        .group(loop)
        .channel(LocalServerChannel.class)
        .childHandler(new ChannelServer())
        .bind(address)
        .syncUninterruptibly();
    Channel channel =
        new Bootstrap()
            .group(loop)
            .channel(LocalChannel.class)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(address)
            .syncUninterruptibly()
            .channel();
    // The echo comes from inside the flush, where Netty ignores another flush.
    return on(
        channel, ping -> loop.execute(() -> channel.writeAndFlush(ping, channel.voidPromise())));
  }

  private static Line on(Channel channel, Consumer<ByteBuf> sender) {
    Line line = new Line(channel, sender);
    channel.pipeline().removeFirst();
    channel.pipeline().addLast(line.new Reader());
    return line;
  }

  EventLoop loop() {
    return channel.eventLoop();
  }

  void ping() {
    sender.accept(pings.next(channel.alloc()));
  }

  private void onBytes(ByteBuf bytes) {
    int count = pings.check(bytes);
    if (count > 0) {
      onEchoes.accept(count);
    }
  }

  private final class Reader extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf bytes = (ByteBuf) message;
      onBytes(bytes);
      bytes.release();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
      Rounds.fail(error);
    }
  }
}
