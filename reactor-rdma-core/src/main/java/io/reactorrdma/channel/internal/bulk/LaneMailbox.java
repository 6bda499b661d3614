package io.reactorrdma.channel.internal.bulk;

import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;

/**
 * Sends a lane's control messages, from a small region that a connection gets only when it first
 * needs a lane. Owned by the loop.
 */
final class LaneMailbox {
  private final ControlPath path;
  private final Region region;
  private final ByteBuffer memory;

  LaneMailbox(ControlPath path, Region region) {
    this.path = path;
    this.region = region;
    this.memory = region.memory();
  }

  /** Returns a region with a place for each send that can be in flight. */
  static RegionSpec specFor(int queueDepth) {
    return RegionSpec.of((long) Integer.highestOneBit(queueDepth - 1) * 2 * LaneMessage.BYTES);
  }

  /** The path must have said that it can. */
  void send(LaneMessage message) {
    int at = (path.nextTag() & (memory.capacity() / LaneMessage.BYTES - 1)) * LaneMessage.BYTES;
    message.put(memory, at);
    path.send(region, at, message.sent() > 0);
  }
}
