package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** A message that a marker has announced, until it has been read. Owned by the loop. */
final class Incoming {
  /** Its number among the lane's messages. */
  final long number;

  /** How many bytes of the receive ring precede it. */
  final long place;

  /** Whether its sender waits to hear that it has arrived. */
  final boolean urgent;

  /** The rail on which it was last announced. */
  RailReceiver from;

  // Once it has arrived, its bytes are first in the one and then in the other.
  RailReceiver.@Nullable Arrival arrival;
  @Nullable ByteBuf buffer;

  Incoming(long number, long place, boolean urgent, RailReceiver from) {
    this.number = number;
    this.place = place;
    this.urgent = urgent;
    this.from = from;
  }

  boolean hasArrived() {
    return arrival != null || buffer != null;
  }

  boolean isLost() {
    return !hasArrived() && from.rail.drained;
  }

  void release() {
    ReferenceCountUtil.release(arrival != null ? arrival.block() : buffer);
  }
}
