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
   * After this long with nothing to send, credit goes back; with no credit, bytes take the window.
   */
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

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
  private boolean starved;
  private boolean declined;
  private long quietNs;

  LaneSender(RcConnection lane, BufferPool pool, int messageBytes, int depth) {
    this.lane = lane;
    this.pool = pool;
    this.limits = new Outgoing.Limits(messageBytes, lane.pieces(), lane.poster().readsAnyMemory());
    this.depth = depth;
  }

  /** Takes credit, which is unsigned, and returns false if it is more than a peer may give. */
  boolean onCredit(int blocks) {
    if (Integer.toUnsignedLong(blocks) > LaneReceiver.MOST_BLOCKS - credit) {
      return false;
    }
    if (blocks > 0) {
      credit += blocks;
      starved = false;
      declined = false;
      quietNs = 0;
    }
    return true;
  }

  /** Takes a count of arrivals, and returns false if that many had not been sent. */
  boolean onArrived(int messages) {
    unacknowledged -= Integer.toUnsignedLong(messages);
    return unacknowledged >= 0;
  }

  void onDeclined() {
    declined = true;
  }

  /** Returns whether bytes should take the window, rather than wait for credit. */
  boolean isDeclined() {
    return declined;
  }

  boolean hasCredit() {
    return credit > 0;
  }

  /** Returns how many bytes the credit is good for. */
  long creditBytes() {
    return (long) credit * limits.bytes();
  }

  /**
   * Returns whether the peer has been told that there is more to send, since it last gave credit.
   */
  boolean isStarved() {
    return starved;
  }

  void starve() {
    starved = true;
    quietNs = 0;
  }

  /** Makes messages from the front of the run, and returns how many. Then call {@link #post}. */
  int prepare(Run run, long position) {
    long end = position + run.bytes();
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
    return unposted.size();
  }

  /**
   * Returns whether the credit has lain unused for so long that the peer should have its blocks
   * back.
   */
  boolean isIdle() {
    return credit > 0 && quietNs >= PATIENCE_NS && inFlight.isEmpty();
  }

  /** A posted receive cannot be taken back, so this makes empty messages to use them up. */
  int prepareEmpty(long position) {
    while (credit > 0 && inFlight.size() < depth) {
      add(new Outgoing(position));
    }
    return unposted.size();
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

  void post() {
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

  /** Returns whether that has ended a wait for credit. */
  boolean onTick(long tickNs) {
    quietNs += tickNs;
    boolean givesUp = starved && !declined && quietNs >= PATIENCE_NS;
    declined |= givesUp;
    return givesUp;
  }

  /** Control thread, once the queue pair is destroyed. */
  void free() {
    inFlight.forEach(Outgoing::release);
  }
}
