package io.reactorrdma.channel;

import io.netty.channel.ChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * The channel options that RDMA channels add. Set them before binding or connecting. Socket options
 * are accepted, and take effect only on TCP.
 */
public final class RdmaChannelOption {
  /**
   * All RDMA settings. Set it before binding or connecting; an accepted channel starts with its
   * server channel's. {@code CONNECT_TIMEOUT_MILLIS} and {@code SO_BACKLOG}, if set, override
   * theirs.
   */
  public static final ChannelOption<RdmaSettings> SETTINGS =
      ChannelOption.valueOf(RdmaChannelOption.class, "SETTINGS");

  /**
   * Which transports an {@link RdmaSocketChannel} may connect over. The default is {@link
   * TransportMode#RDMA}. {@link TransportKind#of} tells which carries it now.
   */
  public static final ChannelOption<TransportMode> MODE =
      ChannelOption.valueOf(RdmaChannelOption.class, "MODE");

  /**
   * What a client in mode {@code AUTO} knows of its server, which decides whether the connection
   * can move. The default is {@link PeerKind#UNKNOWN}.
   */
  public static final ChannelOption<PeerKind> PEER =
      ChannelOption.valueOf(RdmaChannelOption.class, "PEER");

  /**
   * Whether a {@link DualServerSocketChannel} also takes clients that dial its port on RDMA. The
   * default is true. Connections move either way, so set it to false where another listener has
   * that RDMA port, and on iWARP, which shares its ports with TCP.
   */
  public static final ChannelOption<Boolean> LISTEN_ON_RDMA =
      ChannelOption.valueOf(RdmaChannelOption.class, "LISTEN_ON_RDMA");

  /**
   * How long mode {@code AUTO} waits for one way of connecting before it tries the next: from 1 ms
   * to 1 day, by default 3 seconds.
   */
  public static final ChannelOption<Duration> FALLBACK_AFTER =
      ChannelOption.valueOf(RdmaChannelOption.class, "FALLBACK_AFTER");

  /**
   * Where the server has RDMA, if not at the address that is given to {@code connect}, which then
   * serves for TCP.
   */
  public static final ChannelOption<InetSocketAddress> RDMA_ADDRESS =
      ChannelOption.valueOf(RdmaChannelOption.class, "RDMA_ADDRESS");

  /**
   * How much of the {@linkplain RdmaSettings#withPinnedBudget pinned budget}, from 1 to 100, the
   * process may have spent once this channel has its memory. It keeps the rest for channels with a
   * higher figure. The default is 100, and an accepted channel has its server channel's. A budget
   * of under 8 times {@code windowMemory} is not divided.
   */
  public static final ChannelOption<Integer> BUDGET_PERCENT =
      ChannelOption.valueOf(RdmaChannelOption.class, "BUDGET_PERCENT");

  private RdmaChannelOption() {}
}
