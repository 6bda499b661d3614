package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.wire.ReceiveRing;
import io.reactorrdma.channel.internal.wire.StreamProtocol;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a stream's bytes to the pipeline, as far as there is demand: those of the receive ring
 * as copies, and large messages in the memory that they arrived in. Owned by the loop.
 */
@SuppressWarnings("deprecation") // RecvByteBufAllocator.Handle is what Netty hands to transports.
final class StreamReader {
  /** The most large messages in one burst. */
  private static final int MOST_MESSAGES = 16;

  private final Channel channel;
  private final RcConnection connection;
  private final Carrier.Owner owner;
  private final StreamProtocol protocol;
  private final ReceiveRing inbound;
  private final @Nullable BulkLane lane;
  private final Leg.@Nullable Listener leg;
  private final Runnable read = this::read;
  private boolean reading;
  private boolean discarding;
  private boolean closed;

  StreamReader(ByteStream stream, StreamProtocol protocol, @Nullable BulkLane lane) {
    this.channel = stream.channel;
    this.connection = stream.connection;
    this.owner = stream.owner;
    this.protocol = protocol;
    this.inbound = protocol.inbound;
    this.lane = lane;
    this.leg = stream.leg == null ? null : stream.leg.listener;
  }

  boolean hasUnread() {
    return ringBytes() > 0 || isLargeNext();
  }

  /** Returns how many bytes of the receive ring come before the next large message. */
  private int ringBytes() {
    return lane == null
        ? inbound.readable()
        : (int) Math.min(inbound.readable(), lane.nextPlace() - inbound.delivered());
  }

  private boolean isLargeNext() {
    return lane != null && lane.isNext(inbound.delivered());
  }

  /** Reads, but not from inside the caller, who may be half-way through handling the last read. */
  void readLater() {
    // A delivery that is under way will find the demand itself.
    if (!reading && !closed && hasUnread()) {
      Loops.offer(connection.loop(), read);
    }
  }

  /** Delivers what has been asked for. */
  void read() {
    if (closed) {
      return;
    }
    try {
      if (discarding) {
        discard();
      } else {
        deliver(false);
      }
    } catch (Throwable e) {
      connection.end(new RdmaException("Cannot read from " + protocol.peer() + ": " + e, e));
    }
  }

  /** As with a socket on epoll, what arrived before the end is delivered whatever the demand. */
  void readRest() {
    try {
      deliver(true);
    } catch (Throwable e) {
      channel.pipeline().fireExceptionCaught(e);
    }
  }

  /** Reads while there is demand, or all that is left if {@code last}. Calls never nest. */
  private void deliver(boolean last) {
    if (reading) {
      return;
    }
    reading = true;
    try {
      while (hasUnread() && channel.isActive() && (owner.takeDemand() || last)) {
        readBurst();
      }
    } finally {
      reading = false;
    }
  }

  private void readBurst() {
    ChannelConfig config = channel.config();
    ChannelPipeline pipeline = channel.pipeline();
    ByteBufAllocator allocator = PoolAllocator.forCopies(config.getAllocator());
    RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
    sizes.reset(config);
    int large = 0;
    boolean more;
    do {
      int bytes = ringBytes();
      ByteBuf buffer;
      if (bytes > 0) {
        buffer = copyOut(sizes, allocator, bytes);
      } else {
        large++;
        buffer = takeLarge(sizes, allocator);
      }
      // If that made room, the peer can fill it while the handlers work.
      protocol.post();
      // As on a socket, a read asked for during a burst is satisfied by the burst's next buffer.
      boolean unused = owner.takeDemand();
      if (leg != null) {
        leg.onDelivering(buffer.readableBytes());
      }
      pipeline.fireChannelRead(buffer);
      more =
          (bytes > 0 && !isLargeNext())
              ? sizes.continueReading()
              : (config.isAutoRead() && large < MOST_MESSAGES);
    } while (more && hasUnread() && channel.isActive() && !discarding);
    sizes.readComplete();
    pipeline.fireChannelReadComplete();
    if (leg != null) {
      leg.afterDelivery();
    }
  }

  /** Hands over all that is unread, in order, and reads nothing after that. */
  void takeUnread(Consumer<ByteBuf> taker) {
    if (closed) {
      return;
    }
    closed = true;
    ByteBufAllocator allocator = PoolAllocator.forCopies(channel.alloc());
    RecvByteBufAllocator.Handle sizes = channel.unsafe().recvBufAllocHandle();
    while (!discarding && hasUnread()) {
      int bytes = ringBytes();
      taker.accept(bytes > 0 ? copyOut(sizes, allocator, bytes) : takeLarge(sizes, allocator));
    }
  }

  private ByteBuf takeLarge(RecvByteBufAllocator.Handle sizes, ByteBufAllocator allocator) {
    return requireNonNull(lane)
        .read(owner.limitsReads() ? sizes.guess() : Integer.MAX_VALUE, allocator);
  }

  /** Copies, since a slice would hold the receive ring up and the peer could change it. */
  private ByteBuf copyOut(
      RecvByteBufAllocator.Handle sizes, ByteBufAllocator allocator, int readable) {
    ByteBuf buffer = sizes.allocate(allocator);
    int bytes = Math.min(buffer.writableBytes(), readable);
    sizes.attemptedBytesRead(buffer.writableBytes());
    inbound.copyOut(protocol.memory.ring, buffer, bytes);
    connection.tally().add(Count.BYTES_COPIED_IN, bytes);
    sizes.lastBytesRead(bytes);
    sizes.incMessagesRead(1);
    return buffer;
  }

  /** Two channels that close together must not each wait for the other's credit. */
  void discardFromNowOn() {
    discarding = true;
  }

  private void discard() {
    while (hasUnread()) {
      if (isLargeNext()) {
        requireNonNull(lane)
            .read(Integer.MAX_VALUE, PoolAllocator.forCopies(channel.alloc()))
            .release();
      } else {
        inbound.deliver(ringBytes());
      }
    }
  }

  /** Drops what is unread, since the stream's memory is about to go. */
  void close() {
    closed = true;
    if (lane != null) {
      lane.discard();
    }
  }
}
