package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.cards.Cards;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.loop.NoInline;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A stream's path for large messages. They are sent from the writer's buffers on further queue
 * pairs, its {@link Rail}s, and land in blocks that the reader is then given. A marker on the first
 * queue pair says which rail has a message, and where among the receive ring's bytes it belongs.
 * Owned by the connection's loop.
 */
public final class BulkLane {
  /** The lane of a channel's latest stream. */
  public static final AttributeKey<BulkLane> OF_CHANNEL =
      AttributeKey.valueOf(BulkLane.class, "OF_CHANNEL");

  /** What {@link #send} returns for bytes that should take the receive ring. */
  public static final int USE_RING = -1;

  /** With a smaller budget, memory is better spent on connections. */
  private static final long LEAST_BUDGET = 32 << 20;

  /** After this long with no large message, the rails are closed. */
  private static final long IDLE_NS = TimeUnit.SECONDS.toNanos(30);

  /** What the lane tells its stream. */
  public interface Owner {
    /** There may be more to read or to write. */
    void resume();

    /** There may be more to write. */
    void flush();

    /** {@link #isDrained} or {@link #isClosed} may have become true. */
    void onLaneEnding();

    /** Returns whether a message must be held until the peer has it, and all that precede it. */
    default boolean awaitsArrivals() {
      return false;
    }
  }

  final RcConnection first;
  final RdmaSettings settings;
  final boolean server;
  final ControlPath path;
  final int blockBytes;

  /** Each stays until its queue pair is destroyed, and the ends have no more to say of it. */
  final List<Rail> rails = new ArrayList<>(0);

  final LaneReceiver inbound = new LaneReceiver(rails);
  final LaneSender outbound = new LaneSender(this);
  private final Owner owner;
  private final LaneOpener opener;
  private final boolean overTcp;

  /** Whether {@link #post} may have anything to do. */
  private boolean due;

  private boolean closing;
  private boolean ended;
  private long copiedBytes;
  private long quietNs;

  // The lost message that the reader waits for, and for how long it has.
  private long awaitedNumber = -1;
  private long awaitedNs;

  public BulkLane(
      RcConnection first, RdmaSettings settings, boolean server, ControlPath path, Owner owner) {
    this.first = first;
    this.settings = settings;
    this.server = server;
    this.path = path;
    this.owner = owner;
    this.blockBytes = first.device().blockBytes();
    this.overTcp = first.capabilities().runsOverTcp();
    this.opener = server ? new RailAcceptor(this) : new RailDialer(this);
  }

  /** Returns whether a connection that is ready may agree to a lane. */
  public static boolean isPossible(RcConnection connection, RdmaSettings settings) {
    return settings.bufferPool() != 0
        && settings.slidingWindow()
        && connection.pinLimit() >= LEAST_BUDGET;
  }

  /**
   * Any thread: has a client's channel open its rails now, and completes on its loop with what came
   * of each pair of cards. The list is empty if the channel has no lane. A peer that never answers
   * leaves it incomplete until the channel closes.
   */
  public static CompletableFuture<List<Pair>> survey(Channel channel) {
    return CompletableFuture.supplyAsync(
            () -> {
              BulkLane lane = channel.attr(OF_CHANNEL).get();
              if (lane == null || lane.ended || !(lane.opener instanceof RailDialer dialer)) {
                return CompletableFuture.completedFuture(List.<Pair>of());
              }
              CompletableFuture<List<Pair>> pairs = dialer.survey();
              lane.resume();
              return pairs;
            },
            channel.eventLoop())
        .thenCompose(pairs -> pairs);
  }

  /** Returns the length from which a write can begin a run for the lane. */
  public int leastPart() {
    return blockBytes / 64;
  }

  /** Returns the length from which a run is worth the lane. */
  public int leastRun() {
    return blockBytes / 8;
  }

  /** Returns how long a run is worth gathering now. */
  public long usefulRun() {
    return leastRun() + outbound.creditBytes();
  }

  /**
   * Sends from the front of a run, whose first byte has this position in the stream.
   *
   * @return how many bytes it took; 0 if they must wait for {@link Owner#resume} or a completion;
   *     or {@link #USE_RING}
   */
  public long send(Run run, long start) {
    if (openRails() > 0) {
      return outbound.send(run, start, closing);
    }
    // A rail costs as much to open as a connection, so a little copying comes first.
    if (copiedBytes + run.bytes() >= blockBytes) {
      opener.want();
      due = true;
    }
    return USE_RING;
  }

  private int openRails() {
    int open = 0;
    for (int i = 0; i < rails.size(); i++) {
      open += rails.get(i).isOpen() ? 1 : 0;
    }
    return open;
  }

  /** Notes bytes that took the receive ring, though they were worth the lane. */
  public void noteCopied(long bytes) {
    copiedBytes += bytes;
  }

  boolean hasSeveralCards() {
    return opener.hasSeveralCards();
  }

  /** A completion does not show that the peer's program will get a message, if its card fails. */
  boolean needsConfirming() {
    return hasSeveralCards() || owner.awaitsArrivals();
  }

  void onTraffic(int messages) {
    quietNs = 0;
    opener.onTraffic(messages);
  }

  /** Sends a control message of an open rail's, with whatever its receiver owes the peer. */
  void tell(Rail rail, int flags, int sent, long value) {
    opener.send(rail.receiver().takeNews(flags, sent, value));
  }

  /** Returns the position of the first byte that the lane may still need, or the largest long. */
  public long heldFrom() {
    return outbound.heldFrom();
  }

  /** Returns whether the peer may still lack a message that was sent. */
  public boolean holdsData() {
    return outbound.holdsData(overTcp);
  }

  /**
   * Takes note of the peer's control message, and returns how that breaks the protocol, or null.
   *
   * @param place how many bytes the peer has written to the receive ring so far
   */
  public @Nullable String onMessage(LaneMessage message, long place) {
    due = true;
    if (message.has(LaneMessage.CARD | LaneMessage.WANT | LaneMessage.OFFER)) {
      return opener.onMessage(message);
    }
    if (!outbound.onArrived(message.arrived())) {
      return "it confirmed more large messages than were sent";
    }
    Rail rail = railOf(message.rail());
    if (rail == null || rail.receiver == null || rail.arrivedAtPeer >= 0) {
      // The rail may have just failed here. The peer's end of it will notice.
      return message.sent() == 0 ? null : "it announced large messages with no bulk lane open";
    }
    if (message.has(LaneMessage.GONE)) {
      rail.arrivedAtPeer = Math.max(0, message.value());
      rail.connection.end(
          message.has(LaneMessage.FAILED)
              ? new RdmaException("The queue pair for large messages has failed at " + peer())
              : null);
      return null;
    }
    rail.heardOf |= message.credit() != 0 || message.has(LaneMessage.STARVED);
    if (message.sent() > 0 && !message.has(LaneMessage.IDLE)) {
      onTraffic(message.sent());
    }
    String violation = inbound.onMessage(message, rail.receiver, place);
    endIfBroken(rail);
    // There is no sender while the client has yet to hear that the rail is open.
    return violation != null || rail.sender == null || rail.sender.onMessage(message)
        ? violation
        : "it gave too much credit for large messages";
  }

  private @Nullable Rail railOf(long id) {
    for (int i = 0; i < rails.size(); i++) {
      if (rails.get(i).id == id) {
        return rails.get(i);
      }
    }
    return null;
  }

  /** Posts what is due: a step in opening or ending a rail, blocks, credit, lost messages. */
  public void post() {
    // Short, so that it costs a stream of small messages no call.
    if (due && first.isEstablished()) {
      NoInline.call(BulkLane::postWhatIsDue, this);
    }
  }

  private void postWhatIsDue() {
    // A GONE precedes the credit for what was lost, or the peer might spend that on new messages.
    if (!settleRails()) {
      return;
    }
    boolean more = outbound.sendAgain();
    if (more || inbound.lost() > 0) {
      opener.want();
    }
    opener.advance();
    for (int i = 0; i < rails.size(); i++) {
      more |= rails.get(i).isOpen() && !supply(rails.get(i));
    }
    if (inbound.owesArrivals(overTcp) && path.canSend(false)) {
      opener.send(new LaneMessage(0, 0, 0, inbound.takeArrivals(), 0, 0));
    }
    due = more || !path.canSend(true);
  }

  /** Says GONE of each rail that has drained, and returns false if that has to wait. */
  private boolean settleRails() {
    for (int i = rails.size() - 1; i >= 0; i--) {
      Rail rail = rails.get(i);
      if (rail.drained && rail.wasEstablished && !rail.toldGone) {
        if (!path.canSend(false)) {
          return false;
        }
        rail.toldGone = true;
        int flags = LaneMessage.GONE | (rail.cause == null ? 0 : LaneMessage.FAILED);
        opener.send(new LaneMessage(flags, 0, 0, 0, rail.id, rail.receiver().arrivals));
      }
      if (rail.isSettled()) {
        outbound.onSettled(rail);
        if (rail.closed) {
          discardOn(rails.remove(i));
        }
      }
    }
    return true;
  }

  /** Posts a rail's blocks and news, and returns false if the pool had too few blocks. */
  private boolean supply(Rail rail) {
    RailReceiver receiver = rail.receiver();
    boolean enough = receiver.refill();
    if (!enough && inbound.lost() > 0) {
      inbound.freeBlocks();
      enough = receiver.refill();
    }
    if (!rail.isOpen()) {
      return true; // The post has failed, so the peer must get no credit for those blocks.
    }
    if (rail.sender().isIdle() && !closing && !outbound.isRecovering() && path.canSend(true)) {
      outbound.useUpCredit(rail.sender());
    } else if (receiver.hasNews() && path.canSend(false)) {
      tell(rail, 0, 0, 0);
    }
    return enough;
  }

  /** Returns how many of the ring's bytes precede the next large message, or the largest long. */
  public long nextPlace() {
    if (inbound.isEmpty()) {
      return Long.MAX_VALUE;
    }
    due = true; // Empty messages are passed over here, which makes room as a read does.
    return inbound.nextPlace();
  }

  /** Returns whether a large message has arrived, and follows this many of the ring's bytes. */
  public boolean isNext(long place) {
    return nextPlace() == place && inbound.hasArrival();
  }

  /** Returns the next message, or its next {@code most} bytes. The caller releases the buffer. */
  public ByteBuf read(int most, ByteBufAllocator forCopies) {
    due = true;
    return inbound.read(most, forCopies);
  }

  /** Lets one tick of the keepalive timer pass. */
  public void onTick(long tickNs) {
    due |= opener.onTick(tickNs) || !rails.isEmpty();
    for (Rail rail : rails) {
      if (rail.isOpen()) {
        rail.onTick(tickNs, openRails() == 1);
      }
    }
    long number = inbound.lostNext();
    awaitedNs = number >= 0 && number == awaitedNumber ? awaitedNs + tickNs : 0;
    awaitedNumber = number;
    Duration limit = settings.deadPeerTimeout();
    if (!limit.isZero() && awaitedNs > limit.toNanos()) {
      first.end(overdue(limit));
    }
    quietNs = rails.isEmpty() ? 0 : quietNs + tickNs;
    if (quietNs >= IDLE_NS && isAtRest()) {
      copiedBytes = 0;
      rails.forEach(rail -> rail.connection.end(null));
    }
    owner.flush();
  }

  /** With no credit out, no message can be on its way. */
  private boolean isAtRest() {
    return inbound.isEmpty()
        && !holdsData()
        && rails.stream()
            .filter(Rail::isOpen)
            .allMatch(rail -> rail.receiver().isAtRest() && !rail.sender().hasCredit());
  }

  RdmaException overdue(Duration limit) {
    return new RdmaException(
        "A large message to or from %s has made no progress for %d ms. The peer or the link is down, or it has stalled for longer than deadPeerTimeout allows"
            .formatted(peer(), limit.toMillis()));
  }

  private String peer() {
    return NetUtil.toSocketAddressString(first.remoteAddress());
  }

  /** The channel is closing, so bytes that have no credit take the receive ring. */
  public void hurry() {
    closing = true;
  }

  /** The first queue pair has drained. What has arrived can be read until {@link #discard}. */
  public void end(@Nullable IOException cause) {
    ended = true;
    opener.stop();
    outbound.stop();
    rails.forEach(rail -> rail.connection.end(rail.further ? null : cause));
  }

  /** Returns whether nothing more can arrive. */
  public boolean isDrained() {
    return rails.stream().allMatch(rail -> rail.drained);
  }

  /** Returns whether the devices touch no more of the lane's memory. */
  public boolean isClosed() {
    return rails.stream().allMatch(rail -> rail.closed);
  }

  /** Drops what is unread. */
  public void discard() {
    inbound.discard();
    rails.forEach(BulkLane::discardOn);
  }

  private static void discardOn(Rail rail) {
    if (rail.receiver != null) {
      rail.receiver.discard();
    }
  }

  /** Something has arrived on the lane, completed, or become possible. */
  void resume() {
    due = true;
    first.guard(owner::resume);
  }

  /** Those that are ending may double the number. */
  boolean hasRoomForRail() {
    return rails.size() < 2 * Cards.MOST
        && rails.stream().filter(rail -> !rail.connection.isEnding()).count() < Cards.MOST;
  }

  Rail addRail(long id, long token, InetAddress local, InetSocketAddress remote) {
    Rail rail = new Rail(this, id, token, local, remote);
    rails.add(rail);
    return rail;
  }

  void onEstablished(Rail rail) {
    opener.onOpen(rail);
    resume();
  }

  void onDrained(Rail rail) {
    if (rail.receiver != null) {
      inbound.onDrained(rail.receiver);
    }
    opener.onEnded(rail);
    endIfBroken(rail);
    if (rail.cause != null && !first.isEnding()) {
      if (rail.wasEstablished && hasSeveralCards()) {
        LaneOpener.log.warn("Large messages go without {}: {}", rail, Text.reason(rail.cause));
      } else if (!rail.further) {
        opener.complain(rail.cause);
      } else {
        LaneOpener.log.debug("A further rail has not opened: {}", Text.reason(rail.cause));
      }
    }
    if (rail.wasEstablished && !ended) {
      path.noteStall(false);
    }
    first.later(this::resume);
    owner.onLaneEnding();
  }

  /** Ends the stream if a rail has lost a message that no other can bring. */
  private void endIfBroken(Rail rail) {
    if (rail.drained
        && (outbound.hasAnyOn(rail, true) || (inbound.lost() > 0 && !hasSeveralCards()))) {
      first.end(rail.cause);
    }
  }

  void onClosed() {
    due = true;
    owner.onLaneEnding();
  }
}
