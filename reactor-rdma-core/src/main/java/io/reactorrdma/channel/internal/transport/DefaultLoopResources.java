package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.reactorrdma.endpoint.internal.loop.DefaultLoops;
import reactor.netty.resources.LoopResources;

/**
 * The default loops as Reactor Netty sees them. They are shared, so disposing of this does nothing.
 */
public final class DefaultLoopResources implements LoopResources {
  public static final LoopResources INSTANCE = new DefaultLoopResources();

  private DefaultLoopResources() {}

  /** Makes ordinary sockets for a group, even where the loops in use would make RDMA channels. */
  public static ChannelFactory<? extends Channel> sockets(
      Class<? extends Channel> type, EventLoopGroup group) {
    return () -> INSTANCE.onChannel(type, group);
  }

  @Override
  public EventLoopGroup onServer(boolean useNative) {
    return DefaultLoops.group();
  }

  @Override
  public boolean daemon() {
    return true;
  }
}
