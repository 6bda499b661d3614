package io.reactorrdma.client;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.channel.internal.transport.StreamOperations;
import io.reactorrdma.client.internal.Connections;
import io.reactorrdma.verbs.internal.Loops;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.channel.ChannelOperations;

/**
 * One loan of a pooled connection. Reactor Netty's own operations close the connection when the
 * handler completes, so its pool would never have one to reuse. Owned by the event loop.
 */
final class PooledOperations extends StreamOperations {
  /** Whether the connection's end was known when the pool handed it out. */
  private final boolean stale;

  PooledOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
    stale = !connection.isPersistent() || !Connections.isUsable(connection.channel());
  }

  /** Tells whether this is a loan that must be closed without any user's code seeing it. */
  static boolean isStale(Connection connection) {
    return connection instanceof PooledOperations loan && loan.stale;
  }

  @Override
  protected void onOutboundComplete() {
    Loops.run(
        channel().eventLoop(),
        () -> {
          discard();
          terminate();
        });
  }

  /** Runs just before the pool has the connection back, and so before the next loan begins. */
  @Override
  protected void afterInboundComplete() {
    channel().config().setAutoRead(true);
  }

  /** Closes a connection that receives anything between loans: it is no reply to the next one. */
  static final class IdleGuard extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (ChannelOperations.get(context.channel()) != null) {
        context.fireChannelRead(message);
      } else {
        ReferenceCountUtil.release(message);
        Connection.from(context.channel()).markPersistent(false).dispose();
      }
    }
  }
}
