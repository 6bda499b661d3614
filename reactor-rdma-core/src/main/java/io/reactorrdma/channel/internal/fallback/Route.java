package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Everything that decides whether an RDMA connection can be made.
 *
 * @param settings with mode AUTO's deadline as their connect timeout
 */
public record Route(
    InetSocketAddress remote,
    @Nullable InetSocketAddress source,
    RdmaSettings settings,
    int budgetPercent) {
  /** Shortens the settings' connect timeout to {@code fallbackAfter}. */
  public Route within(Duration fallbackAfter) {
    Duration limit = settings.connectTimeout();
    return limit.isZero() || limit.compareTo(fallbackAfter) > 0
        ? new Route(remote, source, settings.withConnectTimeout(fallbackAfter), budgetPercent)
        : this;
  }

  /** Connects over RDMA, and closes the connection at once. */
  ChannelFuture probe(EventLoop loop) {
    Channel probe = new RdmaSocketChannel();
    probe.config().setOption(RdmaChannelOption.SETTINGS, settings);
    probe.config().setOption(RdmaChannelOption.BUDGET_PERCENT, budgetPercent);
    probe.pipeline().addLast(new Unused());
    ChannelFuture registered = loop.register(probe);
    return registered.cause() != null ? registered : probe.connect(remote, source);
  }

  String peer() {
    return NetUtil.toSocketAddressString(remote);
  }

  private static final class Unused extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      context.close();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      context.close();
    }
  }
}
