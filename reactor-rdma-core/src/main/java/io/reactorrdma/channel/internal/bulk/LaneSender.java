package io.reactorrdma.channel.internal.bulk;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a bulk lane: gives each message to the rail on which it will arrive first,
 * and sends again what a rail has lost. Owned by the loop.
 */
final class LaneSender {
  private final BulkLane lane;
  private final List<Rail> rails;

  /** In the stream's order, from the first message that is not finished. */
  private final ArrayDeque<Sent> unfinished = new ArrayDeque<>(0);

  private long announced;
  private long confirmed;
  private int lost;

  LaneSender(BulkLane lane) {
    this.lane = lane;
    this.rails = lane.rails;
  }

  /** Returns false if the peer confirms more messages than were sent. */
  boolean onArrived(int messages) {
    if (Integer.toUnsignedLong(messages) > announced - confirmed) {
      return false;
    }
    confirmed += Integer.toUnsignedLong(messages);
    removeFinished();
    return true;
  }

  void removeFinished() {
    for (Sent next;
        (next = unfinished.peek()) != null
            && next.completed
            && (!next.needsConfirming || next.number < confirmed); ) {
      unfinished.remove().release();
    }
  }

  /** Returns how many bytes the credit is good for. */
  long creditBytes() {
    long bytes = 0;
    for (int i = 0; i < rails.size(); i++) {
      bytes += rails.get(i).isOpen() ? rails.get(i).sender().creditBytes() : 0;
    }
    return bytes;
  }

  /** As {@link BulkLane#send}. A stream that is closing does not wait for credit. */
  long send(Run run, long start, boolean closing) {
    if (isRecovering()) {
      return 0; // The credit is for what was lost, since the peer can read nothing after that.
    }
    long before = run.bytes();
    boolean backlog = before > lane.blockBytes || !unfinished.isEmpty();
    boolean staged = true;
    RailSender best = quickest(closing);
    while (staged && run.bytes() > 0 && best != null && best.canTake() && lane.path.canSend(true)) {
      RailSender chosen = best;
      long first = announced;
      while (staged && run.bytes() > 0 && best == chosen && chosen.canTake()) {
        Sent message = next(start + before - run.bytes());
        staged = chosen.take(message, run);
        if (staged) {
          add(message);
          best = quickest(closing);
        }
      }
      if (announced > first) {
        chosen.post(markerFlags(), 0, run.bytes() > 0);
        lane.onTraffic((int) (announced - first));
        best = quickest(closing);
      }
    }
    boolean mayWait = askForCredit(run.bytes() > 0 ? best : null, backlog || best == null);
    if (run.bytes() < before) {
      return before - run.bytes();
    }
    boolean waits =
        !staged ? awaitsCompletion() : best != null ? !best.isDeclined() : mayWait && !closing;
    return waits ? 0 : BulkLane.USE_RING;
  }

  /**
   * Returns the rail on which a message would arrive first. It may have to wait for credit, since
   * the peer reads in order and a slower rail would hold up all that follows.
   */
  private @Nullable RailSender quickest(boolean needsCredit) {
    RailSender best = null;
    double bestNs = Double.MAX_VALUE;
    for (int i = 0; i < rails.size(); i++) {
      RailSender each = rails.get(i).isOpen() ? rails.get(i).sender() : null;
      if (each != null && (each.hasCredit() || (!needsCredit && each.expectsCredit()))) {
        double ns = each.pace.arrivalNs(lane.blockBytes);
        if (ns < bestNs || (ns == bestNs && each.hasCredit())) {
          best = each;
          bestNs = ns;
        }
      }
    }
    return best;
  }

  /**
   * Asks on the rail that is waited for, and if {@code widely} on those that need a supply. Returns
   * whether any rail's credit is worth waiting for.
   */
  private boolean askForCredit(@Nullable RailSender awaited, boolean widely) {
    boolean hopeful = false;
    for (int i = 0; i < rails.size(); i++) {
      if (rails.get(i).isOpen()) {
        RailSender each = rails.get(i).sender();
        hopeful |= !each.isDeclined();
        if (each == awaited || (widely && each.needsSupply())) {
          each.ask();
        }
      }
    }
    return hopeful;
  }

  private Sent next(long start) {
    return new Sent(announced, start, lane.needsConfirming(), lane.hasSeveralCards());
  }

  private void add(Sent message) {
    announced++;
    unfinished.add(message);
  }

  private int markerFlags() {
    return lane.needsConfirming() ? LaneMessage.CONFIRM : 0;
  }

  /** Gives a rail's credit back, by spending it on empty messages. */
  void useUpCredit(RailSender rail) {
    while (rail.canTake()) {
      Sent message = next(Long.MAX_VALUE);
      rail.takeEmpty(message);
      add(message);
    }
    rail.post(markerFlags() | LaneMessage.IDLE, 0, false);
  }

  /** Returns whether a message is lost, or may turn out to be. */
  boolean isRecovering() {
    for (int i = 0; i < rails.size(); i++) {
      if (rails.get(i).connection.isEnding() && hasAnyOn(rails.get(i), false)) {
        return true;
      }
    }
    return lost > 0;
  }

  /** Returns whether a rail has an unfinished message, or only one that cannot go again. */
  boolean hasAnyOn(Rail rail, boolean unrepeatable) {
    for (Sent each : unfinished) {
      if (each.rail == rail
          && (!each.completed || (each.needsConfirming && each.number >= confirmed))
          && (!unrepeatable || each.parts == null)) {
        return true;
      }
    }
    return false;
  }

  /** The rail has drained, and the peer has said how many of its messages arrived. */
  void onSettled(Rail rail) {
    for (Sent each : unfinished) {
      if (each.rail == rail && each.parts != null) {
        each.completed = each.turn < rail.arrivedAtPeer || each.number < confirmed;
        each.rail = each.completed ? rail : null;
        lost += each.completed ? 0 : 1;
      }
    }
    removeFinished();
  }

  /** Sends lost messages again, oldest first, and returns whether any are left. */
  boolean sendAgain() {
    if (lost == 0) {
      return false;
    }
    for (Sent each : unfinished) {
      if (each.rail == null) {
        RailSender best = quickest(true);
        if (best == null || !best.canTake() || !lane.path.canSend(true) || !takeAgain(best, each)) {
          break;
        }
        lost--;
        best.post(LaneMessage.AGAIN, each.number, false);
      }
    }
    for (int i = 0; i < rails.size() && lost > 0; i++) {
      if (rails.get(i).isOpen()) {
        rails.get(i).sender().ask();
      }
    }
    return lost > 0;
  }

  private boolean takeAgain(RailSender rail, Sent message) {
    if (rail.takeAgain(message)) {
      return true;
    }
    lane.inbound.freeBlocks();
    return rail.takeAgain(message);
  }

  /** As {@link BulkLane#heldFrom}. */
  long heldFrom() {
    Sent first = unfinished.peek();
    if (first == null || first.length > 0) {
      return first == null ? Long.MAX_VALUE : first.start;
    }
    return unfinished.stream().mapToLong(each -> each.start).min().orElseThrow();
  }

  private boolean awaitsCompletion() {
    return rails.stream().anyMatch(rail -> rail.isOpen() && rail.sender().awaitsCompletion());
  }

  /** Returns whether the peer may lack a message. On iWARP a send completes once TCP has it. */
  boolean holdsData(boolean overTcp) {
    return !unfinished.isEmpty() || (overTcp && confirmed < announced);
  }

  /** The stream has ended, so nothing is sent again. */
  void stop() {
    unfinished.forEach(Sent::release);
  }
}
