package io.reactorrdma.channel.internal;

import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What carries a channel's bytes: an RDMA connection or a TCP socket. It takes messages from the
 * channel's own queue, and fires what it reads into the channel's pipeline. Owned by the channel's
 * loop, but any thread may call the methods that only ask.
 */
public interface Carrier {
  /** What a half-close ends. */
  enum Direction {
    INPUT,
    OUTPUT,
    BOTH
  }

  /** Returns null on TCP. */
  @Nullable RdmaProvider provider();

  EventLoop loop();

  @Nullable SocketAddress localAddress();

  @Nullable SocketAddress remoteAddress();

  /** The connected channel has asked for a read. */
  void requestRead();

  /** Any thread: the channel no longer reads automatically. */
  default void stopAutoRead() {}

  /** Sends what has been flushed, as far as the peer has room. */
  void flush();

  boolean isInputShutdown();

  boolean isOutputShutdown();

  void shutdown(Direction direction, ChannelPromise promise);

  /**
   * Begins a close that first sends what has been flushed, unless {@code abort}. Returns true if
   * the channel must wait to be told of the end before it calls {@link #close}.
   */
  default boolean beginClose(boolean abort) {
    return false;
  }

  void close();
}
