package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A stream's path for large messages. They are sent from the writer's buffers on a second queue
 * pair, and land in blocks that the reader is then given. A marker on the first queue pair says
 * where among the receive ring's bytes they belong. Owned by the connection's loop.
 */
public final class BulkLane {
  /** With a smaller budget, memory is better spent on connections. */
  private static final long LEAST_BUDGET = 32 << 20;

  /** What {@link #send} returns for bytes that should take the receive ring. */
  public static final int USE_RING = -1;

  /** What the lane tells its stream. */
  public interface Owner {
    /** There may be more to read or to write. */
    void resume();

    /** There may be more to write. */
    void flush();

    /** {@link #isDrained} or {@link #isClosed} may have become true. */
    void onLaneEnding();
  }

  final RcConnection first;
  final RdmaSettings settings;
  final boolean server;
  final ControlPath path;
  private final Owner owner;
  private final LaneOpener opener;
  private final int blockBytes;

  /** Set once credit has passed either way. From then on the stream cannot do without the lane. */
  private @Nullable LaneConnection used;

  private boolean closing;
  private long copiedBytes;

  public BulkLane(
      RcConnection first, RdmaSettings settings, boolean server, ControlPath path, Owner owner) {
    this.first = first;
    this.settings = settings;
    this.server = server;
    this.path = path;
    this.owner = owner;
    this.blockBytes = first.device().blockBytes();
    this.opener = new LaneOpener(this);
  }

  /** Returns whether a connection that is ready may agree to a lane. */
  public static boolean isPossible(RcConnection connection, RdmaSettings settings) {
    return settings.bufferPool() != 0
        && settings.slidingWindow()
        && connection.pinLimit() >= LEAST_BUDGET;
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
    LaneConnection lane = openLane();
    return leastRun() + (lane == null ? 0 : lane.sender().creditBytes());
  }

  private @Nullable LaneConnection openLane() {
    LaneConnection lane = opener.lane;
    return lane != null && lane.isOpen() ? lane : null;
  }

  /**
   * Sends from the front of a run, whose first byte has this position in the stream.
   *
   * @return how many bytes it took; 0 if they must wait for {@link Owner#resume} or a completion;
   *     or {@link #USE_RING}
   */
  public long send(Run run, long start) {
    LaneConnection lane = openLane();
    if (lane != null) {
      return lane.sender().send(run, start, closing);
    }
    // A lane costs as much to open as a connection, so a little copying comes first.
    if (copiedBytes + run.bytes() >= blockBytes) {
      opener.want();
    }
    return USE_RING;
  }

  /** Notes bytes that took the receive ring, though they were worth the lane. */
  public void noteCopied(long bytes) {
    copiedBytes += bytes;
  }

  /** Sends a control message, which also carries whatever the receiver owes the peer. */
  void tell(int flags, int sent) {
    LaneConnection lane = requireNonNull(opener.lane);
    LaneMessage message = lane.receiver().takeNews(flags, sent);
    used = message.credit() > 0 ? lane : used;
    opener.send(message);
  }

  /** Returns the position of the first byte that the device may still read, or the largest long. */
  public long heldFrom() {
    return used == null ? Long.MAX_VALUE : used.sender().heldFrom();
  }

  /** Returns whether the peer may still lack a message that was sent. */
  public boolean holdsData() {
    return used != null && used.sender().holdsData();
  }

  /**
   * Takes note of the peer's control message, and returns how that breaks the protocol, or null.
   *
   * @param place how many bytes the peer has written to the receive ring so far
   */
  public @Nullable String onMessage(LaneMessage message, long place) {
    opener.onMessage(message);
    LaneConnection lane = used != null ? used : opener.lane;
    if (lane == null || lane.receiver == null || (lane.drained && used == null)) {
      // Credit may be for a lane that has just failed here. The peer's end of it will notice.
      return message.sent() == 0 ? null : "it announced large messages with no bulk lane open";
    }
    if (!lane.receiver.onMessage(message, place)) {
      return "it announced %s large messages, more than it had credit for"
          .formatted(Integer.toUnsignedString(message.sent()));
    }
    if (lane.sender == null) {
      return null; // The client has yet to hear that the lane is open.
    }
    if (!lane.sender.onMessage(message)) {
      return "it gave too much credit for large messages, or confirmed more than were sent";
    }
    used = message.credit() > 0 ? lane : used;
    return null;
  }

  /** Posts what is due: a step in opening the lane, blocks, credit. */
  public void post() {
    // Short, so that it costs a stream of small messages no call.
    if (!opener.isAtRest() && first.isEstablished()) {
      postWhatIsDue();
    }
  }

  private void postWhatIsDue() {
    opener.advance();
    LaneConnection lane = openLane();
    if (lane == null) {
      return;
    }
    lane.receiver().refill();
    if (!lane.isOpen()) {
      return; // The post has failed, so the peer must get no credit for those blocks.
    }
    if (lane.sender().isIdle() && !closing && path.canSend(true)) {
      lane.sender().useUpCredit();
    } else if (lane.receiver().hasNews() && path.canSend(false)) {
      tell(0, 0);
    }
  }

  /** Returns how many of the ring's bytes precede the next large message, or the largest long. */
  public long nextPlace() {
    return used == null ? Long.MAX_VALUE : used.receiver().nextPlace();
  }

  /** Returns whether a large message has arrived, and follows this many of the ring's bytes. */
  public boolean isNext(long place) {
    return nextPlace() == place && requireNonNull(used).receiver().hasArrival();
  }

  /** Returns the next message, or its next {@code most} bytes. The caller releases the buffer. */
  public ByteBuf read(int most, ByteBufAllocator forCopies) {
    return requireNonNull(used).receiver().read(most, forCopies);
  }

  /** Lets one tick of the keepalive timer pass. */
  public void onTick(long tickNs) {
    opener.onTick(tickNs);
    LaneConnection lane = openLane();
    if (lane == null || lane.onTick(tickNs)) {
      owner.flush();
    }
  }

  /** The channel is closing, so bytes that have no credit take the receive ring. */
  public void hurry() {
    closing = true;
  }

  /** The first queue pair has drained. What has arrived can be read until {@link #discard}. */
  public void end(@Nullable IOException cause) {
    opener.stop();
    if (opener.lane != null) {
      opener.lane.connection.end(cause);
    }
  }

  /** Returns whether nothing more can arrive. */
  public boolean isDrained() {
    return opener.lane == null || opener.lane.drained;
  }

  /** Returns whether the device touches no more of the lane's memory. */
  public boolean isClosed() {
    return opener.lane == null;
  }

  /** Drops what is unread. */
  public void discard() {
    if (used != null) {
      used.receiver().discard();
    }
  }

  /** Something has arrived on the lane, completed, or become possible. */
  void resume() {
    first.guard(owner::resume);
  }

  void onDrained(LaneConnection lane, @Nullable IOException cause) {
    if (used != null) {
      first.end(cause);
    } else {
      if (lane.receiver != null) {
        lane.receiver.discard();
      }
      if (cause != null) {
        opener.complain(cause);
      }
      first.later(owner::resume);
    }
    owner.onLaneEnding();
  }

  void onClosed() {
    opener.lane = null;
    owner.onLaneEnding();
  }
}
