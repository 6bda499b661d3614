package io.reactorrdma.channel;

import io.netty.channel.ChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;

/** The channel option that RDMA channels add. Socket options are accepted and ignored. */
public final class RdmaChannelOption {
  /**
   * All RDMA settings. Set it before binding or connecting; an accepted channel starts with its
   * server channel's. {@code CONNECT_TIMEOUT_MILLIS} and {@code SO_BACKLOG}, if set, override
   * theirs.
   */
  public static final ChannelOption<RdmaSettings> SETTINGS =
      ChannelOption.valueOf(RdmaChannelOption.class, "SETTINGS");

  private RdmaChannelOption() {}
}
