package io.reactorrdma.channel;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;

/** {@link ConfigBase} in the shape that a {@code SocketChannel} must have. */
final class StreamConfig extends ConfigBase implements SocketChannelConfig {
  private final RecvByteBufAllocator defaultSizes;

  StreamConfig(RdmaSocketChannel channel) {
    super(channel, new AdaptiveRecvByteBufAllocator());
    this.defaultSizes = getRecvByteBufAllocator();
  }

  /** Returns whether the user has set a {@code RecvByteBufAllocator}. */
  boolean hasOwnReadSizes() {
    return getRecvByteBufAllocator() != defaultSizes;
  }

  @Override
  protected void autoReadCleared() {
    ((RdmaSocketChannel) channel).autoReadCleared();
  }

  @Override
  public boolean isTcpNoDelay() {
    return getOption(ChannelOption.TCP_NODELAY);
  }

  @Override
  public StreamConfig setTcpNoDelay(boolean value) {
    setOption(ChannelOption.TCP_NODELAY, value);
    return this;
  }

  @Override
  public int getSoLinger() {
    return getOption(ChannelOption.SO_LINGER);
  }

  @Override
  public StreamConfig setSoLinger(int value) {
    setOption(ChannelOption.SO_LINGER, value);
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return getOption(ChannelOption.SO_SNDBUF);
  }

  @Override
  public StreamConfig setSendBufferSize(int value) {
    setOption(ChannelOption.SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return getOption(ChannelOption.SO_RCVBUF);
  }

  @Override
  public StreamConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return getOption(ChannelOption.SO_KEEPALIVE);
  }

  @Override
  public StreamConfig setKeepAlive(boolean value) {
    setOption(ChannelOption.SO_KEEPALIVE, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return getOption(ChannelOption.IP_TOS);
  }

  @Override
  public StreamConfig setTrafficClass(int value) {
    setOption(ChannelOption.IP_TOS, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return getOption(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public StreamConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public boolean isAllowHalfClosure() {
    return getOption(ChannelOption.ALLOW_HALF_CLOSURE);
  }

  @Override
  public StreamConfig setAllowHalfClosure(boolean value) {
    setOption(ChannelOption.ALLOW_HALF_CLOSURE, value);
    return this;
  }

  @Override
  public StreamConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
    return this;
  }

  @Override
  public StreamConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public StreamConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public StreamConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public StreamConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public StreamConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public StreamConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public StreamConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public StreamConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public StreamConfig setAutoClose(boolean value) {
    super.setAutoClose(value);
    return this;
  }
}
