package io.reactorrdma.channel.internal.options;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.Map;

/**
 * What every server, client and integration lets its user choose about the transport, with the
 * defaults and the checks. Immutable.
 *
 * @param fallbackAfter how long mode AUTO waits for RDMA before it tries TCP
 */
public record TransportOptions(RdmaSettings settings, TransportMode mode, Duration fallbackAfter) {
  public static final TransportOptions DEFAULTS =
      new TransportOptions(RdmaSettings.defaults(), TransportMode.RDMA, Fallback.DEFAULT_DEADLINE);

  public TransportOptions {
    requireNonNull(settings, "settings");
    requireNonNull(mode, "mode");
    Fallback.checkDeadline(fallbackAfter);
  }

  public TransportOptions withSettings(RdmaSettings settings) {
    return new TransportOptions(settings, mode, fallbackAfter);
  }

  public TransportOptions withMode(TransportMode mode) {
    return new TransportOptions(settings, mode, fallbackAfter);
  }

  public TransportOptions withFallbackAfter(Duration deadline) {
    return new TransportOptions(settings, mode, deadline);
  }

  /** Returns options that leave TCP at least half of a caller's timeout, unless that is zero. */
  public TransportOptions within(Duration timeout) {
    long halfMs = Math.max(1, timeout.toMillis() / 2);
    return timeout.compareTo(Duration.ZERO) > 0 && halfMs < fallbackAfter.toMillis()
        ? withFallbackAfter(Duration.ofMillis(halfMs))
        : this;
  }

  /**
   * Returns the settings among a Reactor Netty builder's channel options, or else these. A builder
   * keeps them there, since its user may set that option, and its pool compares the options.
   */
  public RdmaSettings settingsAmong(Map<ChannelOption<?>, ?> options) {
    return options.get(RdmaChannelOption.SETTINGS) instanceof RdmaSettings set ? set : settings;
  }

  /** Sets these options on an RDMA channel that has not connected yet. */
  public void applyTo(Channel channel) {
    channel.config().setOption(RdmaChannelOption.SETTINGS, settings);
    channel.config().setOption(RdmaChannelOption.MODE, mode);
    channel.config().setOption(RdmaChannelOption.FALLBACK_AFTER, fallbackAfter);
  }
}
