package io.reactorrdma.channel.internal;

import io.netty.channel.ChannelHandlerContext;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.channel.ChannelOperations;

/**
 * A connection whose {@code dispose()}, if called from inside {@code onNext}, waits for that to
 * return. Reactor Netty's own would signal {@code onComplete} inside it. Owned by the loop.
 */
final class StreamOperations extends ChannelOperations<NettyInbound, NettyOutbound> {
  private boolean delivering;
  private boolean disposeWanted;

  StreamOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
  }

  @Override
  protected void onInboundNext(ChannelHandlerContext context, Object message) {
    delivering = true;
    try {
      super.onInboundNext(context, message);
    } finally {
      delivering = false;
      if (disposeWanted) {
        disposeWanted = false;
        super.dispose();
      }
    }
  }

  @Override
  public void dispose() {
    if (delivering && channel().eventLoop().inEventLoop()) {
      disposeWanted = true;
    } else {
      super.dispose();
    }
  }
}
