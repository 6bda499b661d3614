package io.reactorrdma.client;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.channel.internal.transport.StreamOperations;
import io.reactorrdma.client.internal.Connections;
import io.reactorrdma.internal.loop.Loops;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.channel.ChannelOperations;
import reactor.util.context.Context;

/**
 * One loan of a pooled connection. Owned by the event loop.
 *
 * <p>Reactor Netty's own operations always close the connection, so its pool would never have one
 * to reuse. These give it back when the borrower says that the exchange is over, by completing the
 * {@link #disposeSubscriber} by hand, and nothing shows otherwise. The end of a publisher does not
 * say so: a handler that has given up on its reply completes too.
 */
final class PooledOperations extends StreamOperations {
  /** Whether the connection's end was known when the pool handed it out. */
  private final boolean stale;

  private volatile boolean handled;
  private boolean awaitsReply;
  private int unreadMessages;

  PooledOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
    stale = !connection.isPersistent() || !Connections.isUsable(connection.channel());
  }

  /** Tells whether this is a loan that must be closed without any user's code seeing it. */
  static boolean isStale(Connection connection) {
    return connection instanceof PooledOperations loan && loan.stale;
  }

  @Override
  public CoreSubscriber<Void> disposeSubscriber() {
    return new Ending();
  }

  @Override
  protected void onInboundNext(ChannelHandlerContext context, Object message) {
    unreadMessages++;
    super.onInboundNext(context, message);
  }

  @Override
  public Flux<?> receiveObject() {
    return super.receiveObject()
        .doOnNext(
            message -> {
              unreadMessages--;
              awaitsReply = false;
            });
  }

  @Override
  protected void onOutboundComplete() {
    Loops.run(
        channel().eventLoop(),
        () -> {
          if (handled || awaitsReply || unreadMessages > 0) {
            discardWhenNoReceiver();
            super.onOutboundComplete();
          } else {
            discard();
            terminate();
          }
        });
  }

  /** Runs just before the pool has the connection back, and so before the next loan begins. */
  @Override
  protected void afterInboundComplete() {
    channel().config().setAutoRead(true);
  }

  /** Notes whether a publisher ends the loan, and passes every signal on. */
  private final class Ending implements CoreSubscriber<Void> {
    @Override
    public Context currentContext() {
      return PooledOperations.this.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      handled = true;
      PooledOperations.this.onSubscribe(subscription);
    }

    @Override
    public void onNext(Void nothing) {}

    @Override
    public void onError(Throwable error) {
      PooledOperations.this.onError(error);
    }

    @Override
    public void onComplete() {
      PooledOperations.this.onComplete();
    }
  }

  /**
   * Tells a loan of its writes, and closes a connection that receives anything between loans: that
   * is no reply to the next one.
   */
  static final class Guard extends ChannelDuplexHandler {
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      if (ChannelOperations.get(context.channel()) instanceof PooledOperations loan) {
        loan.awaitsReply = true;
      }
      context.write(message, promise);
    }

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
