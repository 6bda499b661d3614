package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.local.LocalChannel;
import io.netty.channel.local.LocalIoHandler;
import io.netty.channel.local.LocalServerChannel;
import java.net.SocketAddress;
import reactor.netty.resources.LoopResources;

/** One loop for a server and its clients, which Netty joins with no transport. */
final class LocalLoop implements LoopResources {
  static final LocalAddress ADDRESS = new LocalAddress("benchmark");
  static final EventLoopGroup GROUP =
      new MultiThreadIoEventLoopGroup(1, LocalIoHandler.newFactory());

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return GROUP;
  }

  @Override
  public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup loops) {
    return erased(
        ServerChannel.class.isAssignableFrom(type) ? new LocalServerChannel() : dialing());
  }

  /** Reactor Netty asks for a socket, but uses only a channel's methods. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <C extends Channel> C erased(Channel channel) {
    return (C) channel;
  }

  /** The HTTP client takes only a socket's address, so the channel ignores the one that it gets. */
  static Channel dialing() {
    Channel channel = new LocalChannel();
    channel
        .pipeline()
        .addFirst(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void connect(
                  ChannelHandlerContext context,
                  SocketAddress remote,
                  SocketAddress local,
                  ChannelPromise promise) {
                context.connect(ADDRESS, promise);
              }

              /** Otherwise the reply comes inside this flush, and Netty drops the next call's. */
              /** TLS answers each read with an empty write, which a socket would not deliver. */
              @Override
              public void write(
                  ChannelHandlerContext context, Object message, ChannelPromise promise) {
                if (message instanceof ByteBuf bytes && !bytes.isReadable()) {
                  bytes.release();
                  promise.trySuccess();
                } else {
                  context.write(message, promise);
                }
              }

              @Override
              public void flush(ChannelHandlerContext context) {
                context.executor().execute(context::flush);
              }
            });
    return channel;
  }
}
