package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Capabilities;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The receiving half of a rail: keeps blocks posted while the peer sends and the reader reads, and
 * pairs each that is filled with its marker, whichever comes first. Owned by the loop.
 */
final class RailReceiver {
  /** The most blocks that are posted or unread. Messages that are sent again may double that. */
  static final int MOST_BLOCKS = 64;

  /** With no link to fill, more blocks would only push each other out of the processor's cache. */
  private static final int MOST_BLOCKS_ON_SHM = 8;

  private static final int FIRST_BLOCKS = 4;

  /** A reader that waits this long, while the peer waits for credit, doubles what is in flight. */
  private static final long DRY_NS = TimeUnit.MICROSECONDS.toNanos(20);

  /** A block that has been filled. */
  record Arrival(Span block, int length) {}

  final Rail rail;

  /** How many messages have ever arrived. */
  long arrivals;

  /** How many announced messages are unread, whether or not they have arrived. */
  int unread;

  private final RcConnection connection;
  private final BufferPool pool;
  private final LaneReceiver inbound;
  private final ArrayDeque<Span> posted = new ArrayDeque<>();

  // At least one of these two is empty.
  private final ArrayDeque<Arrival> unannounced = new ArrayDeque<>();
  private final ArrayDeque<Incoming> awaited = new ArrayDeque<>();

  private final AtomicInteger kept = new AtomicInteger();

  /** How many blocks should be posted or unread. It is 0 while the peer has no use for any. */
  private int target;

  private int creditOwed;
  private int creditUnspent;
  private boolean peerWaits;
  private boolean peerHadMore;
  private boolean declined;
  private boolean dry;
  private long drySinceNs;

  RailReceiver(Rail rail, BufferPool pool, LaneReceiver inbound) {
    this.rail = rail;
    this.connection = rail.connection;
    this.pool = pool;
    this.inbound = inbound;
  }

  /** Returns false if the peer has no credit for the messages that it announces. */
  boolean spend(int messages) {
    if (Integer.toUnsignedLong(messages) > creditUnspent) {
      return false;
    }
    if (messages > 0) {
      if (dry && now() - drySinceNs >= DRY_NS) {
        target = Math.min(2 * target, isOnSharedMemory() ? MOST_BLOCKS_ON_SHM : MOST_BLOCKS);
      }
      dry = false;
      peerHadMore = false;
      creditUnspent -= messages;
    }
    return true;
  }

  /** The message is the next one on this rail. */
  void expect(Incoming message) {
    unread++;
    message.arrival = unannounced.poll();
    if (message.arrival == null) {
      awaited.add(message);
    }
  }

  void onFlags(LaneMessage message) {
    if (message.has(LaneMessage.IDLE)) {
      peerWaits = false;
      setTarget(0);
    } else if (message.has(LaneMessage.STARVED)) {
      peerWaits = true;
      peerHadMore = target > 0;
      noteIfDry();
      setTarget(Math.max(target, FIRST_BLOCKS));
    }
  }

  private void setTarget(int blocks) {
    if (!connection.isEnding()) {
      pool.countReceiver(Integer.signum(blocks) - Integer.signum(target));
      target = blocks;
    }
  }

  void noteIfDry() {
    if (peerHadMore && !dry && awaited.isEmpty() && !inbound.hasArrival()) {
      dry = true;
      drySinceNs = now();
    }
  }

  private boolean isOnSharedMemory() {
    return connection.capabilities().transport() == Capabilities.Transport.SHARED_MEMORY;
  }

  private long now() {
    return connection.loop().ticker().nanoTime();
  }

  /** Posts a block for which the peer gets no credit, and returns false if there is none. */
  boolean postExtra() {
    boolean added = addBlock();
    connection.poster().postReceives();
    return added;
  }

  void onExtraArrived() {
    posted.remove().release();
  }

  /** Posts blocks in place of those that have been read. Returns false if the pool has too few. */
  boolean refill() {
    int before = creditOwed;
    int wanted = Math.min(Math.min(target, connection.receives()), pool.share());
    while (wantsBlock(wanted) && addBlock()) {
      creditOwed++;
    }
    if (creditOwed > before) {
      connection.poster().postReceives();
    }
    return !wantsBlock(wanted);
  }

  private boolean wantsBlock(int wanted) {
    // A peer that sends unannounced messages has used its credit without spending it.
    int credit =
        Math.max(posted.size() + unannounced.size() - awaited.size(), creditOwed + creditUnspent);
    // What is unread may wait for a lost message, so that one needs credit whatever is unread.
    return credit + unread + inbound.orphans() < wanted
        || (credit < Math.min(inbound.lost(), Math.min(wanted, FIRST_BLOCKS))
            && posted.size() < connection.receives()
            && credit + unread < 2 * MOST_BLOCKS);
  }

  private boolean addBlock() {
    Span block = pool.takeBlock();
    if (block != null) {
      posted.add(block);
      connection
          .poster()
          .addReceive(0, requireNonNull(pool.regionOf(block)), block.offset, pool.blockBytes);
    }
    return block != null;
  }

  void onArrival(int length) {
    Arrival arrival = new Arrival(posted.remove(), length);
    arrivals++;
    if (awaited.isEmpty()) {
      unannounced.add(arrival);
    } else {
      awaited.remove().arrival = arrival;
      inbound.countArrivals();
    }
  }

  /** Returns whether the peer should hear from us now, and not only with our next marker. */
  boolean hasNews() {
    return (creditOwed > 0 && (peerWaits || creditOwed >= creditUnspent)) || mustDecline();
  }

  private boolean mustDecline() {
    return peerWaits && !declined && creditOwed + creditUnspent + unread + inbound.orphans() == 0;
  }

  /** Returns a message with what is owed to the peer, which must then be sent. */
  LaneMessage takeNews(int flags, int sent, long value) {
    boolean declines = mustDecline();
    int all = flags | (declines ? LaneMessage.DECLINE : 0);
    LaneMessage message =
        new LaneMessage(all, sent, creditOwed, inbound.takeArrivals(), rail.id, value);
    declined = creditOwed == 0 && (declined || declines);
    peerWaits &= creditOwed == 0;
    creditUnspent += creditOwed;
    creditOwed = 0;
    return message;
  }

  /** Returns whether an announced message has yet to arrive. */
  boolean isMissingAny() {
    return !awaited.isEmpty();
  }

  int missing() {
    return awaited.size();
  }

  /** Returns whether the peer can send nothing. */
  boolean isAtRest() {
    return creditOwed + creditUnspent == 0;
  }

  /** Makes a buffer of a filled block, or of a copy if handlers keep too many blocks. */
  ByteBuf open(Arrival arrival, ByteBufAllocator forCopies) {
    ByteBuf buffer = pool.handOver(arrival.block(), arrival.length(), kept);
    return buffer != null ? buffer : copy(arrival, forCopies);
  }

  /** Copies a filled block, and frees it. */
  ByteBuf copy(Arrival arrival, ByteBufAllocator allocator) {
    int length = arrival.length();
    ByteBuf buffer = allocator.ioBuffer(length).writeBytes(arrival.block().memory.slice(0, length));
    connection.tally().add(Count.BYTES_COPIED_IN, length);
    arrival.block().release();
    return buffer;
  }

  /** Drops what no marker has claimed, once none can come. */
  void discard() {
    unannounced.forEach(arrival -> arrival.block().release());
    unannounced.clear();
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
