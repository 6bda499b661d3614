package io.reactorrdma.benchmarks.programs;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.endpoint.RdmaIoHandler;
import java.net.InetSocketAddress;

/** Echoes on a bare Netty channel. Takes the host. */
@ChannelHandler.Sharable
public final class ChannelServer extends ChannelInboundHandlerAdapter {
  ChannelServer() {}

  public static void main(String[] arguments) {
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    System.out.println("Ready " + listen(loop, arguments[0], 0));
  }

  /** Returns the port. */
  static int listen(EventLoopGroup loop, String host, int port) {
    Channel listener =
        new ServerBootstrap()
            .group(loop)
            .channel(RdmaServerSocketChannel.class)
            .childHandler(new ChannelServer())
            .bind(host, port)
            .syncUninterruptibly()
            .channel();
    return ((InetSocketAddress) listener.localAddress()).getPort();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    context.writeAndFlush(message, context.voidPromise());
  }
}
