package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the TCP connections of this process's RdmaServers and RdmaClients. Thread-safe. */
public final class TcpConnections {
  private static final AtomicLong opened = new AtomicLong();
  private static final AtomicLong active = new AtomicLong();

  private TcpConnections() {}

  /** Counts a new channel from when it connects. Call this last: TLS holds that event back. */
  public static void watch(Channel channel) {
    channel
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelActive(ChannelHandlerContext context) {
                opened.incrementAndGet();
                active.incrementAndGet();
                channel.closeFuture().addListener(closed -> active.decrementAndGet());
                context.fireChannelActive();
                context.pipeline().remove(this);
              }
            });
  }

  public static long opened() {
    return opened.get();
  }

  public static long active() {
    return active.get();
  }
}
