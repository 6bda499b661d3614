package io.reactorrdma.channel;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;

/** {@link ConfigBase} in the shape that a {@code ServerSocketChannel} must have. */
final class ListenerConfig extends ConfigBase implements ServerSocketChannelConfig {
  private final Runnable onAutoReadCleared;

  ListenerConfig(Channel channel, Runnable onAutoReadCleared) {
    super(channel, new ServerChannelRecvByteBufAllocator());
    this.onAutoReadCleared = onAutoReadCleared;
  }

  @Override
  protected void autoReadCleared() {
    onAutoReadCleared.run();
  }

  @Override
  public int getBacklog() {
    return getOption(ChannelOption.SO_BACKLOG);
  }

  @Override
  public ListenerConfig setBacklog(int value) {
    setOption(ChannelOption.SO_BACKLOG, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return getOption(ChannelOption.SO_REUSEADDR);
  }

  @Override
  public ListenerConfig setReuseAddress(boolean value) {
    setOption(ChannelOption.SO_REUSEADDR, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return getOption(ChannelOption.SO_RCVBUF);
  }

  @Override
  public ListenerConfig setReceiveBufferSize(int value) {
    setOption(ChannelOption.SO_RCVBUF, value);
    return this;
  }

  @Override
  public ListenerConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
    return this;
  }

  @Override
  public ListenerConfig setConnectTimeoutMillis(int value) {
    super.setConnectTimeoutMillis(value);
    return this;
  }

  @Override
  @Deprecated
  public ListenerConfig setMaxMessagesPerRead(int value) {
    super.setMaxMessagesPerRead(value);
    return this;
  }

  @Override
  public ListenerConfig setWriteSpinCount(int value) {
    super.setWriteSpinCount(value);
    return this;
  }

  @Override
  public ListenerConfig setAllocator(ByteBufAllocator value) {
    super.setAllocator(value);
    return this;
  }

  @Override
  public ListenerConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
    super.setRecvByteBufAllocator(value);
    return this;
  }

  @Override
  public ListenerConfig setAutoRead(boolean value) {
    super.setAutoRead(value);
    return this;
  }

  @Override
  public ListenerConfig setMessageSizeEstimator(MessageSizeEstimator value) {
    super.setMessageSizeEstimator(value);
    return this;
  }

  @Override
  public ListenerConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
    super.setWriteBufferWaterMark(value);
    return this;
  }

  @Override
  public ListenerConfig setWriteBufferHighWaterMark(int value) {
    super.setWriteBufferHighWaterMark(value);
    return this;
  }

  @Override
  public ListenerConfig setWriteBufferLowWaterMark(int value) {
    super.setWriteBufferLowWaterMark(value);
    return this;
  }
}
