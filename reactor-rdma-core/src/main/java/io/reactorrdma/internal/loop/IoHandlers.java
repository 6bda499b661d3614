package io.reactorrdma.internal.loop;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;

/** Chooses between epoll and NIO. Thread-safe. */
public final class IoHandlers {
  private IoHandlers() {}

  /** Returns epoll where it exists, and NIO elsewhere. */
  public static IoHandlerFactory best() {
    return Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory();
  }

  /**
   * Returns the loop that should wait on a descriptor for {@code io}: {@code io} itself if it is of
   * the control loop's kind, else the control loop, at the price of a second wake-up.
   */
  public static EventLoop watcher(EventLoop io, EventLoop control) {
    Class<? extends IoHandle> kind = Epoll.isAvailable() ? EpollIoHandle.class : NioIoHandle.class;
    return io instanceof IoEventLoop loop && loop.isCompatible(kind) ? io : control;
  }
}
