package io.reactorrdma.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.RecvByteBufAllocator;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The options of both channels. Socket options are remembered, for a use of TCP. Thread-safe. */
abstract class ConfigBase extends DefaultChannelConfig implements Sockets.SocketOptions {
  private static final Map<ChannelOption<?>, Object> SOCKET_DEFAULTS =
      Map.of(
          ChannelOption.SO_RCVBUF,
          128 * 1024,
          ChannelOption.SO_SNDBUF,
          128 * 1024,
          ChannelOption.SO_LINGER,
          -1,
          ChannelOption.IP_TOS,
          0,
          ChannelOption.TCP_FASTOPEN,
          0,
          ChannelOption.TCP_FASTOPEN_CONNECT,
          false,
          ChannelOption.TCP_NODELAY,
          true,
          ChannelOption.SO_KEEPALIVE,
          false,
          ChannelOption.SO_REUSEADDR,
          false,
          ChannelOption.ALLOW_HALF_CLOSURE,
          false);

  private static final Map<ChannelOption<?>, Object> OWN_DEFAULTS =
      Map.of(
          RdmaChannelOption.MODE,
          TransportMode.RDMA,
          RdmaChannelOption.FALLBACK_AFTER,
          Fallback.DEFAULT_DEADLINE,
          RdmaChannelOption.BUDGET_PERCENT,
          100);

  private final Map<ChannelOption<?>, Object> values = new ConcurrentHashMap<>();

  ConfigBase(Channel channel, RecvByteBufAllocator sizes) {
    super(channel, sizes);
  }

  /** Returns the settings, with the Netty options that override them applied. */
  final RdmaSettings settings() {
    RdmaSettings settings =
        (RdmaSettings) values.getOrDefault(RdmaChannelOption.SETTINGS, RdmaSettings.defaults());
    if (values.get(ChannelOption.CONNECT_TIMEOUT_MILLIS) instanceof Integer millis) {
      settings = settings.withConnectTimeout(Duration.ofMillis(millis));
    }
    if (values.get(ChannelOption.SO_BACKLOG) instanceof Integer backlog) {
      settings = settings.withBacklog(Math.max(1, Math.min(backlog, 1 << 16)));
    }
    return settings;
  }

  @Override
  public Map<ChannelOption<?>, Object> socketOptions() {
    Map<ChannelOption<?>, Object> set = new HashMap<>(values);
    set.keySet().removeIf(ConfigBase::isOwn);
    return set;
  }

  private static boolean isOwn(ChannelOption<?> option) {
    return option.name().startsWith(RdmaChannelOption.class.getName());
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    Map<ChannelOption<?>, Object> all = super.getOptions();
    all.putAll(SOCKET_DEFAULTS);
    all.putAll(OWN_DEFAULTS);
    all.putAll(values);
    all.put(RdmaChannelOption.SETTINGS, settings());
    return all;
  }

  @Override
  @SuppressWarnings("unchecked") // setOption stores only a T for a ChannelOption<T>.
  public <T> T getOption(ChannelOption<T> option) {
    if (option.equals(RdmaChannelOption.SETTINGS)) {
      return (T) settings();
    }
    if (option.equals(ChannelOption.SO_BACKLOG)) {
      return (T) Integer.valueOf(settings().backlog());
    }
    Object value =
        values.getOrDefault(option, (isOwn(option) ? OWN_DEFAULTS : SOCKET_DEFAULTS).get(option));
    return value != null ? (T) value : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    if (super.setOption(option, value)) {
      return true;
    }
    if (option.equals(RdmaChannelOption.FALLBACK_AFTER)) {
      Fallback.checkDeadline((Duration) value);
    }
    if (option.equals(RdmaChannelOption.BUDGET_PERCENT)
        && ((Integer) value < 1 || (Integer) value > 100)) {
      throw new IllegalArgumentException("BUDGET_PERCENT must be from 1 to 100, not " + value);
    }
    // Epoll's and NIO's own socket options count too; they are known only by their names.
    boolean known =
        isOwn(option)
            || SOCKET_DEFAULTS.containsKey(option)
            || option.name().matches("(.*#)?(SO|TCP|IP)_.*");
    if (known) {
      values.put(option, value);
    }
    return known;
  }

  @Override
  public int getConnectTimeoutMillis() {
    return (int) settings().connectTimeout().toMillis();
  }

  @Override
  public ChannelConfig setConnectTimeoutMillis(int millis) {
    super.setConnectTimeoutMillis(millis);
    values.put(ChannelOption.CONNECT_TIMEOUT_MILLIS, millis);
    return this;
  }
}
