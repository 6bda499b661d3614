package io.reactorrdma.endpoint;

import io.reactorrdma.endpoint.Operation.Staging;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/**
 * Moves the message that a cancelled receive has caught out of that receive's buffers and into
 * another's, for a {@link ReceiveQueue}. Used on the endpoint's loop.
 */
final class ReceiveBuffers {
  private static final byte[] NO_BYTES = {};

  private ReceiveBuffers() {}

  /** Returns whether the message is where the request wants it, as it is after a plain retry. */
  static boolean isInPlace(Operation caught, WorkRequest request) {
    if (request.ranges.isEmpty() || caught.staging != null || request.length() < caught.length) {
      return false;
    }
    List<LocalRange> wanted = LocalRange.first(request.ranges, caught.length);
    return wanted.equals(LocalRange.first(caught.request.ranges, caught.length))
        && wanted.stream()
            .noneMatch(range -> range.region().bytes.isShadowed(range.offset(), range.length()));
  }

  /** Returns what the device has put in the receive's buffers, whatever shadows they have. */
  static ReceivedMessage copyOut(Operation receive) {
    byte[] bytes =
        receive.arrival == Opcode.WRITE_WITH_IMMEDIATE ? NO_BYTES : new byte[receive.length];
    ByteBuffer target = ByteBuffer.wrap(bytes);
    Staging staging = receive.staging;
    if (staging != null) {
      staging.lease().region().bytes().get(staging.offset(), target, 0, bytes.length);
    } else {
      int at = 0;
      for (LocalRange range : LocalRange.first(receive.request.ranges, bytes.length)) {
        range.region().lease.region().bytes().get(range.offset(), target, at, range.length());
        at += range.length();
      }
    }
    return new ReceivedMessage(bytes, receive.length, receive.arrival, (int) receive.value);
  }

  /**
   * Puts the message in the request's buffers, if it has any, where the device cannot overwrite it.
   *
   * @param posted the receives whose buffers the device may still write to
   * @throws RdmaException if this request cannot take the message
   * @throws IllegalStateException if the owner of the request's memory has taken it away
   */
  static void copyIn(ReceivedMessage message, WorkRequest request, Deque<Operation> posted)
      throws RdmaException {
    if (message.bytes.length > request.length()) {
      throw new RdmaException(
          "A cancelled receive caught a message of %d bytes, and this one has room for %d. The message waits for a longer receive"
              .formatted(message.length, request.length()));
    }
    List<LocalRange> needed = LocalRange.first(request.ranges, message.bytes.length);
    // From the last, so that a buffer that was posted twice keeps its shadow until the end.
    for (Iterator<Operation> each = posted.descendingIterator(); each.hasNext(); ) {
      Operation other = each.next();
      if (other.abandoned) {
        shadow(other, needed);
      }
    }
    LocalRange.scatter(ByteBuffer.wrap(message.bytes), needed);
  }

  private static void shadow(Operation receive, List<LocalRange> needed) throws RdmaException {
    List<LocalRange> ranges = receive.request.ranges;
    for (int i = 0; i < ranges.size(); i++) {
      LocalRange range = ranges.get(i);
      if ((receive.shadowed & (1 << i)) == 0
          && range.overlaps(needed)
          && range.region().bytes.shadow(range.offset(), range.length())) {
        receive.shadowed |= 1 << i;
      }
    }
  }

  /** Ends the shadows of a receive that the device is done with. */
  static void unshadow(Operation receive) {
    List<LocalRange> ranges = receive.request.ranges;
    for (int i = 0; i < ranges.size(); i++) {
      if ((receive.shadowed & (1 << i)) != 0) {
        ranges.get(i).region().bytes.unshadow(ranges.get(i).offset());
      }
    }
  }
}
