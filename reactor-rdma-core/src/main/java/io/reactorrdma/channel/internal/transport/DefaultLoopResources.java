package io.reactorrdma.channel.internal.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.resolver.AddressResolverGroup;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import reactor.netty.resources.LoopResources;
import reactor.netty.transport.NameResolverProvider;

/**
 * The default loops as Reactor Netty sees them. They are shared, so disposing of this does nothing.
 */
public final class DefaultLoopResources implements LoopResources {
  public static final LoopResources INSTANCE = new DefaultLoopResources();

  /** Each goes when its loops have ended, so that a shutdown leaves neither behind. */
  private static final Map<EventLoopGroup, AddressResolverGroup<?>> RESOLVERS =
      new ConcurrentHashMap<>();

  private DefaultLoopResources() {}

  /**
   * Returns the DNS resolver. A resolver stays on one loop, so each new group gets a new resolver.
   */
  public static AddressResolverGroup<?> resolver() {
    return RESOLVERS.computeIfAbsent(
        DefaultLoops.group(),
        loops -> {
          loops.terminationFuture().addListener(ended -> RESOLVERS.remove(loops));
          return NameResolverProvider.builder().build().newNameResolverGroup(INSTANCE, true);
        });
  }

  /** Makes ordinary sockets for a group, even where the loops in use would make RDMA channels. */
  public static ChannelFactory<? extends Channel> sockets(
      Class<? extends Channel> type, EventLoopGroup group) {
    return () -> keepLoopsFor(INSTANCE.onChannel(type, group));
  }

  /** Counts a socket among the users of the default loops, until it closes. */
  public static <C extends Channel> C keepLoopsFor(C socket) {
    Runnable disown = DefaultLoops.SOCKETS.add(() -> {});
    socket.closeFuture().addListener(closed -> disown.run());
    return socket;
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
