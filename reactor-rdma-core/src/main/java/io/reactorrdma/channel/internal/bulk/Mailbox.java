package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Region;

/**
 * The memory from which a lane's control messages are sent. It has a place for each send that can
 * be in flight on the first queue pair. Owned by the loop.
 */
final class Mailbox {
  private final Region region;
  private final ByteBuf memory;
  private final ControlPath path;

  Mailbox(Region region, ControlPath path) {
    this.region = region;
    this.memory = Unpooled.wrappedBuffer(region.memory());
    this.path = path;
  }

  static RegionSpec specFor(int queueDepth) {
    return RegionSpec.of(2L * Integer.highestOneBit(queueDepth - 1) * LaneMessage.BYTES);
  }

  /** The path must have said that it can send. */
  void send(LaneMessage message) {
    int places = memory.capacity() / LaneMessage.BYTES;
    int at = (path.nextTag() & (places - 1)) * LaneMessage.BYTES;
    message.put(memory, at);
    path.send(region, at, message.sent() > 0);
  }
}
