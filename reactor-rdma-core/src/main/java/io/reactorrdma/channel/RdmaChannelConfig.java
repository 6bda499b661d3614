package io.reactorrdma.channel;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import io.reactorrdma.channel.internal.Carrier;
import io.reactorrdma.channel.internal.Leg;
import io.reactorrdma.channel.internal.StreamPlan;
import io.reactorrdma.channel.internal.fallback.Fallback;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.channel.internal.move.MovingStream;
import io.reactorrdma.endpoint.RdmaSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The options of a stream or of a listener. Socket options are remembered, for a use of TCP.
 * Thread-safe.
 */
final class RdmaChannelConfig extends DefaultChannelConfig
    implements SocketChannelConfig, ServerSocketChannelConfig {
  private static final Map<ChannelOption<?>, Object> DEFAULTS =
      Map.ofEntries(
          Map.entry(RdmaChannelOption.MODE, TransportMode.RDMA),
          Map.entry(RdmaChannelOption.PEER, PeerKind.UNKNOWN),
          Map.entry(RdmaChannelOption.LISTEN_ON_RDMA, true),
          Map.entry(RdmaChannelOption.FALLBACK_AFTER, Fallback.DEFAULT_DEADLINE),
          Map.entry(RdmaChannelOption.BUDGET_PERCENT, 100),
          Map.entry(ChannelOption.SO_RCVBUF, 128 * 1024),
          Map.entry(ChannelOption.SO_SNDBUF, 128 * 1024),
          Map.entry(ChannelOption.SO_LINGER, -1),
          Map.entry(ChannelOption.IP_TOS, 0),
          Map.entry(ChannelOption.TCP_FASTOPEN, 0),
          Map.entry(ChannelOption.TCP_FASTOPEN_CONNECT, false),
          Map.entry(ChannelOption.TCP_NODELAY, true),
          Map.entry(ChannelOption.SO_KEEPALIVE, false),
          Map.entry(ChannelOption.SO_REUSEADDR, false),
          Map.entry(ChannelOption.ALLOW_HALF_CLOSURE, false));

  private static final Pattern SOCKETS = Pattern.compile("(.*#)?(SO|TCP|IP)_.*");

  private final Map<ChannelOption<?>, Object> values = new ConcurrentHashMap<>();
  private final RecvByteBufAllocator defaultSizes;
  private final Runnable stopAutoRead;

  /** {@code stopAutoRead} is called, on any thread, when {@code autoRead} is turned off. */
  RdmaChannelConfig(Channel channel, RecvByteBufAllocator defaultSizes, Runnable stopAutoRead) {
    super(channel, defaultSizes);
    this.defaultSizes = defaultSizes;
    this.stopAutoRead = stopAutoRead;
  }

  @Override
  protected void autoReadCleared() {
    stopAutoRead.run();
  }

  /** Returns whether the user has set a {@code RecvByteBufAllocator}. */
  boolean hasOwnReadSizes() {
    return getRecvByteBufAllocator() != defaultSizes;
  }

  /** Takes the RDMA options that a listener passes on to the channels that it makes. */
  void inherit(RdmaChannelConfig listener) {
    setOption(RdmaChannelOption.SETTINGS, listener.settings());
    setOption(
        RdmaChannelOption.BUDGET_PERCENT, listener.getOption(RdmaChannelOption.BUDGET_PERCENT));
  }

  /** Returns the settings, with the Netty options that override them applied. */
  RdmaSettings settings() {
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

  StreamPlan plan(RdmaSettings settings) {
    return new StreamPlan(settings, getOption(RdmaChannelOption.BUDGET_PERCENT));
  }

  MovingStream newMovingStream(
      Carrier.Owner owner, DuplexChannel socket, @Nullable Greeting greeting) {
    Duration patience = getOption(RdmaChannelOption.FALLBACK_AFTER);
    RdmaSettings settings = settings();
    // The socket is quiet while a leg is busy, which would hide a dead host and tire a balancer.
    Sockets.keepAlive(socket, settings.keepalive(), settings.deadPeerTimeout());
    Map<ChannelOption<?>, Object> chosen = socketOptions();
    chosen.keySet().removeIf(option -> !option.name().contains("_KEEP"));
    socket.config().setOptions(chosen);
    return new MovingStream(
        channel,
        owner,
        socket,
        plan(settings),
        Leg.shorter(settings.connectTimeout(), patience),
        greeting);
  }

  /** Returns the options that the user has set, and that only a socket acts on. */
  Map<ChannelOption<?>, Object> socketOptions() {
    Map<ChannelOption<?>, Object> set = new HashMap<>(values);
    set.keySet().removeIf(RdmaChannelConfig::isOwn);
    return set;
  }

  private static boolean isOwn(ChannelOption<?> option) {
    return option.name().startsWith(RdmaChannelOption.class.getName());
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    Map<ChannelOption<?>, Object> all = super.getOptions();
    all.putAll(DEFAULTS);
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
    Object value = values.getOrDefault(option, DEFAULTS.get(option));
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
        isOwn(option) || DEFAULTS.containsKey(option) || SOCKETS.matcher(option.name()).matches();
    if (known) {
      values.put(option, value);
      if (!isOwn(option) && channel instanceof RdmaSocketChannel stream) {
        stream.setSocketOption(option, value);
      }
    }
    return known;
  }

  @Override
  public int getConnectTimeoutMillis() {
    return (int) settings().connectTimeout().toMillis();
  }

  @Override
  public RdmaChannelConfig setConnectTimeoutMillis(int millis) {
    super.setConnectTimeoutMillis(millis);
    values.put(ChannelOption.CONNECT_TIMEOUT_MILLIS, millis);
    return this;
  }

  @Override
  public int getBacklog() {
    return getOption(ChannelOption.SO_BACKLOG);
  }

  @Override
  public RdmaChannelConfig setBacklog(int value) {
    setOption(ChannelOption.SO_BACKLOG, value);
    return this;
  }

  @Override
  public boolean isTcpNoDelay() {
    return getOption(ChannelOption.TCP_NODELAY);
  }

  @Override
  public RdmaChannelConfig setTcpNoDelay(boolean value) {
    setOption(ChannelOption.TCP_NODELAY, value);
    return this;
  }

  @Override
  public int getSoLinger() {
    return getOption(ChannelOption.SO_LINGER);
  }

  @Override
  public RdmaChannelConfig setSoLinger(int value) {
    setOption(ChannelOption.SO_LINGER, value);
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return getOption(ChannelOption.SO_SNDBUF);
  }

  @Override
  public RdmaChannelConfig setSendBufferSize(int value) {
    setOption(ChannelOption.SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return getOption(ChannelOption.SO_RCVBUF);
  }

  @Override
  public RdmaChannelConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return getOption(ChannelOption.SO_KEEPALIVE);
  }

  @Override
  public RdmaChannelConfig setKeepAlive(boolean value) {
    setOption(ChannelOption.SO_KEEPALIVE, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return getOption(ChannelOption.IP_TOS);
  }

  @Override
  public RdmaChannelConfig setTrafficClass(int value) {
    setOption(ChannelOption.IP_TOS, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return getOption(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public RdmaChannelConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public boolean isAllowHalfClosure() {
    return getOption(ChannelOption.ALLOW_HALF_CLOSURE);
  }

  @Override
  public RdmaChannelConfig setAllowHalfClosure(boolean value) {
    setOption(ChannelOption.ALLOW_HALF_CLOSURE, value);
    return this;
  }

  @Override
  public RdmaChannelConfig setPerformancePreferences(
      int connectionTime, int latency, int bandwidth) {
    return this;
  }

  @Override
  @Deprecated
  public RdmaChannelConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setAutoClose(boolean value) {
    super.setAutoClose(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setWriteBufferHighWaterMark(int value) {
    super.setWriteBufferHighWaterMark(value);
    return this;
  }

  @Override
  public RdmaChannelConfig setWriteBufferLowWaterMark(int value) {
    super.setWriteBufferLowWaterMark(value);
    return this;
  }
}
