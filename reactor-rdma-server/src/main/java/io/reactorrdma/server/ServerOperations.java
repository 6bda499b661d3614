package io.reactorrdma.server;

import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.channel.ChannelOperations;

/** A server's connection, whose input can end before its output. Owned by its event loop. */
final class ServerOperations extends ChannelOperations<NettyInbound, NettyOutbound> {
  ServerOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
  }

  /** Completes {@code receive()} after what has been read. Whatever comes later is dropped. */
  void endInput() {
    onInboundComplete();
  }
}
