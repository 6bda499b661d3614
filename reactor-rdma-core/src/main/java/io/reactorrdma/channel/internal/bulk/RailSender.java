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

/** The sending half of a rail: spends the peer's credit on messages. Owned by the loop. */
final class RailSender {
  /**
   * After this long with nothing to send, credit goes back; with no credit, bytes take the receive
   * ring.
   */
  private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

  final Rail rail;
  final Pace pace = new Pace();
  private final BulkLane lane;
  private final RcConnection connection;
  private final BufferPool pool;
  private final Outgoing.Limits limits;
  private final int depth;

  /** In order. The last {@link #unposted} of them have not been posted. */
  private final ArrayDeque<Outgoing> inFlight = new ArrayDeque<>();

  private final List<Outgoing> unposted = new ArrayList<>();
  private long sends;
  private int credit;
  private int staging;

  /** Whether the peer has been told that there is more to send, since it last gave credit. */
  private boolean starved;

  /** Whether the peer keeps blocks posted, so that credit follows as soon as it reads. */
  private boolean supplied;

  /** Whether the peer has ever given credit, and has not said since that it has no block. */
  private boolean proven;

  /** Whether bytes should take the receive ring, rather than wait for credit. */
  private boolean declined;

  private long quietNs;

  RailSender(BulkLane lane, Rail rail, BufferPool pool, int messageBytes, int depth) {
    this.lane = lane;
    this.rail = rail;
    this.connection = rail.connection;
    this.pool = pool;
    this.limits =
        new Outgoing.Limits(
            messageBytes, connection.pieces(), connection.poster().readsAnyMemory());
    this.depth = depth;
  }

  /** Takes the peer's news, and returns false if it gives more credit than it may. */
  boolean onMessage(LaneMessage message) {
    if (Integer.toUnsignedLong(message.credit()) > RailReceiver.MOST_BLOCKS - credit) {
      return false;
    }
    if (message.credit() > 0) {
      credit += message.credit();
      starved = false;
      supplied = true;
      proven = true;
      declined = false;
      quietNs = 0;
      lane.path.noteStall(false);
    } else if (message.has(LaneMessage.DECLINE)) {
      declined = true;
      supplied = false;
      proven = false;
      lane.path.noteStall(false);
    }
    return true;
  }

  /** Returns how many bytes the credit is good for. */
  long creditBytes() {
    return (long) credit * limits.bytes();
  }

  boolean hasCredit() {
    return credit > 0;
  }

  /** Returns whether credit may be counted on, though there is none. */
  boolean expectsCredit() {
    return proven;
  }

  /** Returns whether it should get credit before it is picked. */
  boolean needsSupply() {
    return !supplied && (!proven || pace.needsTrial());
  }

  boolean isDeclined() {
    return declined;
  }

  boolean canTake() {
    return credit > 0 && inFlight.size() < depth;
  }

  /** Asks for credit, if it has none and has not asked yet. */
  void ask() {
    if (credit == 0 && !starved && lane.path.canSend(false)) {
      lane.tell(rail, starve(), 0, 0);
    }
  }

  private int starve() {
    starved = true;
    quietNs = 0;
    lane.path.noteStall(true);
    return LaneMessage.STARVED;
  }

  /** Makes a message from the front of the run, and returns false if it cannot stage the bytes. */
  boolean take(Sent message, Run run) {
    Outgoing send = new Outgoing(message);
    try {
      send.fill(run, limits, pool, staging < pool.share(), message.parts);
    } catch (Throwable e) {
      send.release();
      message.release();
      throw e;
    }
    message.length = send.length();
    if (message.length > 0) {
      add(send);
    }
    return message.length > 0;
  }

  /** Takes a message that another rail has lost, and returns false if it cannot stage the bytes. */
  boolean takeAgain(Sent message) {
    Outgoing send = new Outgoing(message);
    send.fill(message.toRun(), limits, pool, true, null);
    if (send.length() < message.length && message.length <= limits.bytes()) {
      // This card takes fewer pieces than the other did.
      send.release();
      send = new Outgoing(message);
      send.stageAll(message.toRun(), pool);
    }
    if (send.length() < message.length) {
      send.release();
      return false;
    }
    add(send);
    return true;
  }

  /** Returns whether the credit has lain unused so long that the peer should have it back. */
  boolean isIdle() {
    return credit > 0 && quietNs >= PATIENCE_NS && inFlight.isEmpty();
  }

  /** A posted receive cannot be taken back, so an empty message uses it up. */
  void takeEmpty(Sent message) {
    supplied = false;
    add(new Outgoing(message));
  }

  private void add(Outgoing send) {
    credit--;
    staging += send.stagedBytes() > 0 ? 1 : 0;
    quietNs = send.length() > 0 ? 0 : quietNs;
    connection.tally().add(Count.BYTES_COPIED_OUT, send.stagedBytes());
    send.message.onRail(rail, sends++);
    pace.onPosted(send.length(), now());
    inFlight.add(send);
    unposted.add(send);
  }

  /** Posts the marker, and then the messages that it has taken. */
  void post(int flags, long value, boolean moreFollows) {
    lane.tell(rail, flags | (moreFollows && credit == 0 ? starve() : 0), unposted.size(), value);
    for (Outgoing send : unposted) {
      Work work = connection.poster().addSend(Opcode.SEND, 0, true);
      if (send.length() > 0) {
        work.local(send.pieces);
      }
    }
    unposted.clear();
    connection.poster().postSends();
  }

  void onSent() {
    Outgoing send = inFlight.remove();
    staging -= send.stagedBytes() > 0 ? 1 : 0;
    pace.onCompleted(send.length(), now());
    send.message.completed = true;
    send.release();
    lane.outbound.removeFinished();
  }

  private long now() {
    return connection.loop().ticker().nanoTime();
  }

  boolean awaitsCompletion() {
    return !inFlight.isEmpty();
  }

  void onTick(long tickNs) {
    quietNs += tickNs;
    declined |= starved && quietNs >= PATIENCE_NS;
    pace.onTick(tickNs, limits.bytes());
  }

  /** Control thread, once the queue pair is destroyed. */
  void free() {
    inFlight.forEach(Outgoing::release);
  }
}
