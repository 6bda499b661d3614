package io.reactorrdma.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DatagramChannel;
import io.netty.resolver.dns.DnsNameResolver;
import java.net.SocketAddress;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;

/**
 * Keeps DNS queries on ordinary sockets. Reactor Netty's resolver asks its loops for channels with
 * the very arguments that a client uses, so only the attribute that Netty's resolver sets before
 * the bind or the connect tells the two apart. An {@code HttpClient} is known at the same moment,
 * by its codec. Owned by the channel's event loop.
 */
final class ResolverSockets extends ChannelOutboundHandlerAdapter {
  private ResolverSockets() {}

  /** Puts a stream on TCP if it carries DNS, and fails a datagram channel unless it does. */
  static <C extends Channel> C watch(C channel) {
    channel.pipeline().addFirst(new ResolverSockets());
    return channel;
  }

  /** Returns the error for a kind of channel that has no counterpart on RDMA. */
  static IllegalArgumentException refusal(Class<?> type) {
    return new IllegalArgumentException(
        "RDMA cannot stand in for a %s. Run UDP, HTTP/3 and Unix domain sockets on other LoopResources"
            .formatted(type.getSimpleName()));
  }

  @Override
  public void bind(ChannelHandlerContext context, SocketAddress local, ChannelPromise promise) {
    if (admits(context, promise)) {
      context.bind(local, promise);
    }
  }

  @Override
  public void connect(
      ChannelHandlerContext context,
      SocketAddress remote,
      @Nullable SocketAddress local,
      ChannelPromise promise) {
    if (admits(context, promise)) {
      context.connect(remote, local, promise);
    }
  }

  private boolean admits(ChannelHandlerContext context, ChannelPromise promise) {
    Channel channel = context.pipeline().remove(this).channel();
    if (channel.hasAttr(DnsNameResolver.DNS_PIPELINE_ATTRIBUTE)) {
      channel.config().setOption(RdmaChannelOption.MODE, TransportMode.TCP);
    } else if (channel instanceof DatagramChannel) {
      promise.tryFailure(refusal(DatagramChannel.class));
      channel.close();
      return false;
    } else if (channel.config().getOption(RdmaChannelOption.PEER) == PeerKind.UNKNOWN
        && speaksHttpToServer(channel.pipeline())) {
      channel.config().setOption(RdmaChannelOption.PEER, PeerKind.HTTP);
    }
    return true;
  }

  private static boolean speaksHttpToServer(ChannelPipeline pipeline) {
    return pipeline.get(NettyPipeline.ProxyHandler) == null
        && Stream.of(NettyPipeline.HttpCodec, NettyPipeline.H2OrHttp11Codec)
            .anyMatch(name -> pipeline.get(name) != null);
  }
}
