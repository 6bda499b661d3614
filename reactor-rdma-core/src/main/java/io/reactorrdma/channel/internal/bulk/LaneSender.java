package io.reactorrdma.channel.internal.bulk;

import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The sending half of a bulk lane: spends the peer's credit on messages. Owned by the loop. */
final class LaneSender {
  /**
   * After this long with nothing to send, credit goes back; with no credit, bytes take the receive
   * ring.
   */
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

  private final BulkLane bulk;
  private final RcConnection lane;
  private final BufferPool pool;
  private final Outgoing.Limits limits;
  private final int depth;

  /** In order. The last {@link #unposted} of them have not been posted. */
  private final ArrayDeque<Outgoing> inFlight = new ArrayDeque<>();

  private final List<Outgoing> unposted = new ArrayList<>();
  private int credit;
  private int staging;
  private long unacknowledged;

  /** The position in the stream after the last byte that the lane has taken. */
  private long position;

  /** Whether the peer has been told that there is more to send, since it last gave credit. */
  private boolean starved;

  /** Whether bytes should take the receive ring, rather than wait for credit. */
  private boolean declined;

  private long quietNs;

  LaneSender(BulkLane bulk, RcConnection lane, BufferPool pool, int messageBytes, int depth) {
    this.bulk = bulk;
    this.lane = lane;
    this.pool = pool;
    this.limits = new Outgoing.Limits(messageBytes, lane.pieces(), lane.poster().readsAnyMemory());
    this.depth = depth;
  }

  /** Takes the peer's news, and returns false if it gives or confirms more than it may. */
  boolean onMessage(LaneMessage message) {
    unacknowledged -= Integer.toUnsignedLong(message.arrived());
    if (unacknowledged < 0
        || Integer.toUnsignedLong(message.credit()) > LaneReceiver.MOST_BLOCKS - credit) {
      return false;
    }
    if (message.credit() > 0) {
      credit += message.credit();
      starved = false;
      declined = false;
      quietNs = 0;
      bulk.path.noteStall(false);
    } else if (message.has(LaneMessage.DECLINE)) {
      declined = true;
      bulk.path.noteStall(false);
    }
    return true;
  }

  /** Returns how many bytes the credit is good for. */
  long creditBytes() {
    return (long) credit * limits.bytes();
  }

  /** As {@link BulkLane#send}. A stream that is closing does not wait for credit. */
  long send(Run run, long start, boolean closing) {
    if (credit == 0) {
      if (!starved && bulk.path.canSend(false)) {
        bulk.tell(starve(), 0);
      }
      return declined || closing ? BulkLane.USE_RING : 0;
    }
    if (!bulk.path.canSend(true)) {
      return 0;
    }
    long end = start + run.bytes();
    prepare(run, end);
    if (unposted.isEmpty()) {
      return awaitsCompletion() ? 0 : BulkLane.USE_RING;
    }
    position = end - run.bytes();
    post(run.bytes() > 0 && credit == 0 ? starve() : 0);
    return position - start;
  }

  private int starve() {
    starved = true;
    quietNs = 0;
    bulk.path.noteStall(true);
    return LaneMessage.STARVED;
  }

  /** Makes messages from the front of a run that ends at this position. */
  private void prepare(Run run, long end) {
    while (run.bytes() > 0 && credit > 0 && inFlight.size() < depth) {
      Outgoing message = new Outgoing(end - run.bytes());
      try {
        message.fill(run, limits, pool, staging < pool.share());
      } catch (Throwable e) {
        message.release();
        throw e;
      }
      if (message.length() == 0) {
        break;
      }
      add(message);
    }
  }

  /** Returns whether the credit has lain unused so long that the peer should have it back. */
  boolean isIdle() {
    return credit > 0 && quietNs >= PATIENCE_NS && inFlight.isEmpty();
  }

  /** A posted receive cannot be taken back, so this sends empty messages to use them up. */
  void useUpCredit() {
    while (credit > 0 && inFlight.size() < depth) {
      add(new Outgoing(position));
    }
    post(LaneMessage.IDLE);
  }

  private void add(Outgoing message) {
    credit--;
    unacknowledged++;
    staging += message.stagedBytes() > 0 ? 1 : 0;
    quietNs = message.length() > 0 ? 0 : quietNs;
    lane.tally().add(Count.BYTES_COPIED_OUT, message.stagedBytes());
    inFlight.add(message);
    unposted.add(message);
  }

  /** Posts the marker, and then its messages. */
  private void post(int flags) {
    bulk.tell(flags, unposted.size());
    for (Outgoing message : unposted) {
      Work work = lane.poster().addSend(Opcode.SEND, 0, true);
      if (message.length() > 0) {
        work.local(message.pieces);
      }
    }
    unposted.clear();
    lane.poster().postSends();
  }

  void onSent() {
    Outgoing message = inFlight.remove();
    staging -= message.stagedBytes() > 0 ? 1 : 0;
    message.release();
  }

  /** Returns the position of the first byte that the device may still read, or the largest long. */
  long heldFrom() {
    return inFlight.isEmpty() ? Long.MAX_VALUE : inFlight.element().start;
  }

  boolean awaitsCompletion() {
    return !inFlight.isEmpty();
  }

  /** Returns whether the peer may lack a message. On iWARP a send completes once TCP has it. */
  boolean holdsData() {
    return awaitsCompletion() || (unacknowledged > 0 && lane.capabilities().runsOverTcp());
  }

  /** Returns whether that has ended a wait for credit, or left the credit idle. */
  boolean onTick(long tickNs) {
    quietNs += tickNs;
    boolean givesUp = starved && !declined && quietNs >= PATIENCE_NS;
    declined |= givesUp;
    return givesUp || isIdle();
  }

  /** Control thread, once the queue pair is destroyed. */
  void free() {
    inFlight.forEach(Outgoing::release);
  }
}
