package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of a bulk lane: hands over the messages of all rails in the order of their
 * markers, and counts those that have arrived with none missing before them. Owned by the loop.
 */
final class LaneReceiver {
  private final List<Rail> rails;
  private final ArrayDeque<Incoming> unread = new ArrayDeque<>(0);

  /** From the first message that has not arrived. */
  private final ArrayDeque<Incoming> uncounted = new ArrayDeque<>(0);

  private long announced;
  private int arrivalsOwed;
  private boolean peerAwaitsArrivals;
  private int orphans;
  private int lost;

  LaneReceiver(List<Rail> rails) {
    this.rails = rails;
  }

  /** Takes the peer's news of a rail, and returns how that breaks the protocol, or null. */
  @Nullable String onMessage(LaneMessage message, RailReceiver from, long place) {
    if (!from.spend(message.sent())) {
      return "it announced %s large messages, more than it had credit for"
          .formatted(Integer.toUnsignedString(message.sent()));
    }
    if (message.has(LaneMessage.AGAIN)) {
      Incoming again = message.sent() == 1 ? lostOne(message.value()) : null;
      if (again == null) {
        return "it sent a large message again that had not been lost";
      }
      lost--;
      leaveRail(again);
      again.from = from;
      expect(again);
    } else {
      for (int i = 0; i < message.sent(); i++) {
        Incoming next = new Incoming(announced++, place, message.has(LaneMessage.CONFIRM), from);
        unread.add(next);
        uncounted.add(next);
        expect(next);
      }
    }
    countArrivals();
    from.onFlags(message);
    return null;
  }

  private @Nullable Incoming lostOne(long number) {
    for (Incoming each : uncounted) {
      if (each.number == number) {
        return each.isLost() ? each : null;
      }
    }
    return null;
  }

  private void expect(Incoming message) {
    message.from.expect(message);
    orphans += message.from.rail.drained ? 1 : 0;
    lost += message.isLost() ? 1 : 0;
  }

  private void leaveRail(Incoming message) {
    message.from.unread--;
    orphans -= message.from.rail.drained ? 1 : 0;
  }

  void onDrained(RailReceiver rail) {
    orphans += rail.unread;
    lost += rail.missing();
  }

  /** Returns how many unread messages are of rails that have ended. They count against credit. */
  int orphans() {
    return orphans;
  }

  /** Returns how many messages the peer has to send again. */
  int lost() {
    return lost;
  }

  /** Returns the number of the message that the reader waits for, if that is lost; or else -1. */
  long lostNext() {
    return !unread.isEmpty() && unread.element().isLost() ? unread.element().number : -1;
  }

  void countArrivals() {
    while (!uncounted.isEmpty() && uncounted.element().hasArrived()) {
      peerAwaitsArrivals |= uncounted.remove().urgent;
      arrivalsOwed++;
    }
  }

  /** On iWARP a send completes once TCP has it, so a peer that closes needs our count too. */
  boolean owesArrivals(boolean overTcp) {
    return peerAwaitsArrivals || (overTcp && arrivalsOwed > 0 && uncounted.isEmpty());
  }

  int takeArrivals() {
    int count = arrivalsOwed;
    arrivalsOwed = 0;
    peerAwaitsArrivals = false;
    return count;
  }

  /**
   * Copies the unread messages, since one that was lost, in either direction, may need their
   * blocks. Where a card has failed under many lanes at once, they can hold all that the pool has.
   */
  void freeBlocks() {
    for (Incoming each : unread) {
      if (each.arrival != null && each.arrival.length() > 0) {
        each.buffer = each.from.copy(each.arrival, ByteBufAllocator.DEFAULT);
        each.arrival = null;
      }
    }
  }

  boolean isEmpty() {
    return unread.isEmpty();
  }

  /** Returns how many bytes of the receive ring precede the next message, or the largest long. */
  long nextPlace() {
    for (Incoming next; (next = unread.peek()) != null; ) {
      if (next.arrival == null || next.arrival.length() > 0) {
        return next.place;
      }
      next.release();
      leaveRail(unread.remove());
    }
    return Long.MAX_VALUE;
  }

  /** Returns whether the next message has arrived. */
  boolean hasArrival() {
    return !unread.isEmpty() && unread.element().hasArrived();
  }

  /** Returns the next message, or its next {@code most} bytes. The caller releases the buffer. */
  ByteBuf read(int most, ByteBufAllocator forCopies) {
    Incoming next = unread.element();
    if (next.arrival != null) {
      next.buffer = next.from.open(next.arrival, forCopies);
      next.arrival = null;
    }
    ByteBuf buffer = requireNonNull(next.buffer);
    if (buffer.readableBytes() > most) {
      return buffer.readRetainedSlice(most);
    }
    leaveRail(unread.remove());
    for (int i = 0; i < rails.size(); i++) {
      if (rails.get(i).isOpen()) {
        rails.get(i).receiver().noteIfDry();
      }
    }
    return buffer;
  }

  /** Drops all that is unread, once no more can arrive. */
  void discard() {
    unread.forEach(Incoming::release);
    unread.clear();
    uncounted.clear();
  }
}
