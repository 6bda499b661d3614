package io.reactorrdma.client.lettuce;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.resolver.AddressResolverGroup;
import io.reactorrdma.channel.RdmaChannelOption;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Tells a channel that is about to connect where its server has RDMA. Owned by the loop. */
final class RdmaAddressFinder extends ChannelOutboundHandlerAdapter {
  private final UnaryOperator<SocketAddress> mapping;
  private final AddressResolverGroup<?> resolvers;

  RdmaAddressFinder(UnaryOperator<SocketAddress> mapping, AddressResolverGroup<?> resolvers) {
    this.mapping = mapping;
    this.resolvers = resolvers;
  }

  @Override
  public void connect(
      ChannelHandlerContext context,
      SocketAddress announced,
      @Nullable SocketAddress local,
      ChannelPromise promise) {
    resolvers
        .getResolver(context.executor())
        .resolve(mapping.apply(announced))
        .addListener(
            found -> {
              if (found.getNow() instanceof InetSocketAddress rdma) {
                context.channel().config().setOption(RdmaChannelOption.RDMA_ADDRESS, rdma);
                context.connect(announced, local, promise);
              } else {
                promise.tryFailure(found.cause());
                context.close();
              }
              context.pipeline().remove(this);
            });
  }
}
