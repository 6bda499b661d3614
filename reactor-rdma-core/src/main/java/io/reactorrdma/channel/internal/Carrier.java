package io.reactorrdma.channel.internal;

import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What carries a channel's bytes: an RDMA connection, a TCP socket, or both in turn. It takes
 * messages from the channel's own queue, and fires what it reads into the channel's pipeline. Owned
 * by the channel's loop, but any thread may call the methods that only ask.
 */
public interface Carrier {
  /** What a carrier tells its channel. */
  interface Owner {
    void established();

    /** Returns whether a read has been asked for, and uses that request up. */
    boolean takeDemand();

    /** Returns whether the user has chosen the sizes of the buffers that are read. */
    boolean limitsReads();

    /** Changes the count of unsent bytes that decides whether the channel is writable. */
    void changePendingBytes(long change);

    /**
     * The connect has failed, or the connection has ended and all is released. Called at most once.
     *
     * @param cause null after an orderly close
     */
    void ended(@Nullable Throwable cause);
  }

  /** Returns null on TCP. */
  @Nullable RdmaProvider provider();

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

  void shutdownInput(ChannelPromise promise);

  void shutdownOutput(ChannelPromise promise);

  /** Any thread: passes on an option that was set after the socket had been made. */
  default <T> void setSocketOption(ChannelOption<T> option, T value) {}

  /**
   * Begins a close that first sends what has been flushed, unless {@code abort}. Returns true if
   * the channel must wait to be told of the end before it calls {@link #close}.
   */
  default boolean beginClose(boolean abort) {
    return false;
  }

  void close();
}
