package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Capabilities;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of a bulk lane: keeps blocks posted while the peer sends and the reader reads,
 * and puts what arrives in its place in the stream. Owned by the loop.
 */
final class LaneReceiver {
  /** The most blocks that are posted or unread. */
  static final int MOST_BLOCKS = 64;

  /** With no link to fill, more blocks would only push each other out of the processor's cache. */
  private static final int MOST_BLOCKS_ON_SHM = 8;

  private static final int FIRST_BLOCKS = 4;

  /** A reader that waits this long, while the peer waits for credit, doubles what is in flight. */
  private static final long DRY_NS = TimeUnit.MICROSECONDS.toNanos(20);

  private record Arrival(Span block, int length) {}

  private final RcConnection lane;
  private final BufferPool pool;
  private final ArrayDeque<Span> posted = new ArrayDeque<>();
  private final ArrayDeque<Arrival> arrived = new ArrayDeque<>();

  /** For each announced message that is unread, how many bytes of the receive ring precede it. */
  private final ArrayDeque<Long> places = new ArrayDeque<>();

  private final AtomicInteger kept = new AtomicInteger();

  /** What is left of a message that is being read in parts. It still has its place. */
  private @Nullable ByteBuf rest;

  /** How many blocks should be posted or unread. It is 0 while the peer has no use for any. */
  private int target;

  private int creditOwed;
  private int creditUnspent;
  private int arrivalsOwed;
  private boolean peerWaits;
  private boolean peerHadMore;
  private boolean declined;
  private boolean dry;
  private long drySinceNs;

  LaneReceiver(RcConnection lane, BufferPool pool) {
    this.lane = lane;
    this.pool = pool;
  }

  /**
   * Takes the peer's news, and returns false if it has announced messages that it had no credit
   * for.
   */
  boolean onMessage(LaneMessage message, long place) {
    if (Integer.toUnsignedLong(message.sent()) > creditUnspent) {
      return false;
    }
    if (message.sent() > 0) {
      if (dry && now() - drySinceNs >= DRY_NS) {
        target = Math.min(2 * target, isOnSharedMemory() ? MOST_BLOCKS_ON_SHM : MOST_BLOCKS);
      }
      dry = false;
      peerHadMore = false;
      creditUnspent -= message.sent();
      places.addAll(Collections.nCopies(message.sent(), place));
    }
    if (message.has(LaneMessage.IDLE)) {
      peerWaits = false;
      setTarget(0);
    } else if (message.has(LaneMessage.STARVED)) {
      peerWaits = true;
      peerHadMore = target > 0;
      noteIfDry();
      setTarget(Math.max(target, FIRST_BLOCKS));
    }
    return true;
  }

  private void setTarget(int blocks) {
    if (!lane.isEnding()) {
      pool.countReceiver(Integer.signum(blocks) - Integer.signum(target));
      target = blocks;
    }
  }

  private void noteIfDry() {
    if (peerHadMore && !dry && places.isEmpty()) {
      dry = true;
      drySinceNs = now();
    }
  }

  private boolean isOnSharedMemory() {
    return lane.capabilities().transport() == Capabilities.Transport.SHARED_MEMORY;
  }

  private long now() {
    return lane.loop().ticker().nanoTime();
  }

  /** Posts a block for which the peer gets no credit, and returns false if there is none. */
  boolean postExtra() {
    boolean added = addBlock();
    lane.poster().postReceives();
    return added;
  }

  void onExtraArrived() {
    posted.remove().release();
  }

  /** Posts blocks in place of those that have been read, as far as the pool has any. */
  void refill() {
    int before = creditOwed;
    int wanted = Math.min(Math.min(target, lane.receives()), pool.share());
    // A peer that sends unannounced messages has used its credit without spending it.
    while (Math.max(posted.size() + arrived.size(), creditOwed + creditUnspent + places.size())
            < wanted
        && addBlock()) {
      creditOwed++;
    }
    if (creditOwed > before) {
      lane.poster().postReceives();
    }
  }

  private boolean addBlock() {
    Span block = pool.takeBlock();
    if (block != null) {
      posted.add(block);
      lane.poster()
          .addReceive(0, requireNonNull(pool.regionOf(block)), block.offset, pool.blockBytes);
    }
    return block != null;
  }

  void onArrival(int length) {
    arrived.add(new Arrival(posted.remove(), length));
    arrivalsOwed++;
  }

  /** Returns whether the peer should hear from us now, and not only with our next marker. */
  boolean hasNews() {
    return (creditOwed > 0 && (peerWaits || creditOwed >= creditUnspent))
        || mustDecline()
        || (arrivalsOwed > 0 && !isMissingAny() && lane.capabilities().runsOverTcp());
  }

  private boolean mustDecline() {
    return peerWaits && !declined && creditOwed + creditUnspent == 0 && places.isEmpty();
  }

  /** Returns a message with what is owed to the peer, which must then be sent. */
  LaneMessage takeNews(int flags, int sent) {
    boolean declines = mustDecline();
    LaneMessage message =
        new LaneMessage(
            flags | (declines ? LaneMessage.DECLINE : 0), sent, creditOwed, arrivalsOwed, 0);
    declined = creditOwed == 0 && (declined || declines);
    peerWaits &= creditOwed == 0;
    creditUnspent += creditOwed;
    creditOwed = 0;
    arrivalsOwed = 0;
    return message;
  }

  /** Returns whether an announced message has yet to arrive. */
  boolean isMissingAny() {
    return places.size() > arrived.size() + (rest == null ? 0 : 1);
  }

  /** Returns how many bytes of the receive ring precede the next message, or the largest long. */
  long nextPlace() {
    while (rest == null
        && !places.isEmpty()
        && !arrived.isEmpty()
        && arrived.element().length() == 0) {
      arrived.remove().block().release();
      places.remove();
    }
    return places.isEmpty() ? Long.MAX_VALUE : places.element();
  }

  boolean hasArrival() {
    return rest != null || !arrived.isEmpty();
  }

  /** Returns the next message, or its next {@code most} bytes. The caller releases the buffer. */
  ByteBuf read(int most, ByteBufAllocator allocator) {
    ByteBuf buffer = rest == null ? open(allocator) : rest;
    if (buffer.readableBytes() > most) {
      rest = buffer;
      return buffer.readRetainedSlice(most);
    }
    rest = null;
    places.remove();
    noteIfDry();
    return buffer;
  }

  private ByteBuf open(ByteBufAllocator allocator) {
    Arrival next = arrived.element();
    ByteBuf buffer = pool.handOver(next.block(), next.length(), kept);
    if (buffer == null) {
      buffer =
          allocator.ioBuffer(next.length()).writeBytes(next.block().memory.slice(0, next.length()));
      lane.tally().add(Count.BYTES_COPIED_IN, next.length());
      next.block().release();
    }
    arrived.remove();
    return buffer;
  }

  /** Drops all that is unread, once no more can arrive. */
  void discard() {
    ReferenceCountUtil.release(rest);
    rest = null;
    arrived.forEach(arrival -> arrival.block().release());
    arrived.clear();
    places.clear();
  }

  /** Control thread, once the queue pair is destroyed. */
  void free() {
    pool.countReceiver(-Integer.signum(target));
    // No device stands between us and a peer on shared memory, which may be half-way through a
    // copy.
    if (isOnSharedMemory()) {
      posted.forEach(pool::retire);
    }
    posted.forEach(Span::release);
  }
}
