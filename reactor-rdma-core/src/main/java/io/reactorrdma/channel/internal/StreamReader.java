package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a stream's bytes to the pipeline, as far as there is demand: those of the window as
 * copies, and large messages in the memory that they arrived in. Owned by the loop.
 */
@SuppressWarnings("deprecation") // RecvByteBufAllocator.Handle is what Netty hands to transports.
final class StreamReader {
  /** The most large messages in one burst. */
  private static final int MOST_MESSAGES = 16;

  private final Channel channel;
  private final StreamProtocol protocol;
  private final ReceiveWindow inbound;
  private final ByteBuf window;
  private final @Nullable BulkLane lane;
  private final Counters.Tally tally;
  private final ByteStream.Owner owner;
  private boolean reading;

  StreamReader(
      Channel channel,
      StreamProtocol protocol,
      ByteBuf window,
      Counters.Tally tally,
      ByteStream.Owner owner) {
    this.channel = channel;
    this.protocol = protocol;
    this.inbound = protocol.inbound;
    this.window = window;
    this.lane = protocol.lane();
    this.tally = tally;
    this.owner = owner;
  }

  boolean hasUnread() {
    return windowBytes() > 0 || isLargeNext();
  }

  /** Returns how many bytes of the window come before the next large message. */
  private int windowBytes() {
    return lane == null
        ? inbound.readable()
        : (int) Math.min(inbound.readable(), lane.nextPlace() - inbound.delivered());
  }

  private boolean isLargeNext() {
    return lane != null && lane.isNext(inbound.delivered());
  }

  /** Reads while there is demand, or all that is left if {@code last}. Calls never nest. */
  void read(boolean last) {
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
      int bytes = windowBytes();
      ByteBuf buffer;
      if (bytes > 0) {
        buffer = copyOut(sizes, allocator, bytes);
      } else {
        large++;
        buffer =
            requireNonNull(lane)
                .read(owner.limitsReads() ? sizes.guess() : Integer.MAX_VALUE, allocator);
      }
      // If that made room, the peer can fill it while the handlers work.
      protocol.post();
      // As on a socket, a read asked for during a burst is satisfied by the burst's next buffer.
      boolean unused = owner.takeDemand();
      pipeline.fireChannelRead(buffer);
      more =
          (bytes > 0 && !isLargeNext())
              ? sizes.continueReading()
              : (config.isAutoRead() && large < MOST_MESSAGES);
    } while (more && hasUnread() && channel.isActive());
    sizes.readComplete();
    pipeline.fireChannelReadComplete();
  }

  /** Copies, since a slice would hold the window up and the peer could change it. */
  private ByteBuf copyOut(
      RecvByteBufAllocator.Handle sizes, ByteBufAllocator allocator, int readable) {
    ByteBuf buffer = sizes.allocate(allocator);
    int bytes = Math.min(buffer.writableBytes(), readable);
    sizes.attemptedBytesRead(buffer.writableBytes());
    int beforeWrap = Math.min(bytes, inbound.length() - inbound.readOffset());
    buffer.writeBytes(window, inbound.readOffset(), beforeWrap);
    if (beforeWrap < bytes) {
      buffer.writeBytes(window, 0, bytes - beforeWrap);
    }
    inbound.deliver(bytes);
    tally.add(Count.BYTES_COPIED_IN, bytes);
    sizes.lastBytesRead(bytes);
    sizes.incMessagesRead(1);
    return buffer;
  }

  /** Drops what could be read. */
  void discard() {
    while (hasUnread()) {
      if (isLargeNext()) {
        requireNonNull(lane).skip();
      } else {
        inbound.deliver(windowBytes());
      }
    }
  }
}
