package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.internal.loop.NoInline;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One queue pair of a bulk lane, between one pair of cards, from its set-up to its end. When it has
 * drained, each end says GONE, with how many messages have arrived. After that an end says nothing
 * more of the rail, so both then know what was lost. Owned by the loop, but for its plan.
 */
final class Rail implements ConnectionListener, ConnectionPlan {
  /** Cards that cannot reach each other often show it by silence alone. */
  private static final Duration LONGEST_DIAL = Duration.ofSeconds(10);

  /** A rail beside others is given up after this part of deadPeerTimeout, as that costs little. */
  private static final int IMPATIENCE = 6;

  /** The rest of the budget is for connections. */
  private static final int FURTHER_RAILS_PERCENT = 75;

  final long id;
  final RcConnection connection;

  /** Whether it is on another pair of cards than the first queue pair. */
  final boolean further;

  private final BulkLane lane;
  private final InetAddress local;
  private final long token;
  private final int depth;

  // The control thread reads these only after the loop has finished with the queue pair.
  @Nullable RailSender sender;
  @Nullable RailReceiver receiver;

  boolean wasEstablished;

  /** Whether nothing more can arrive. */
  boolean drained;

  /** Whether the queue pair has been destroyed. */
  boolean closed;

  /** Why it has ended, or null if in order. */
  @Nullable IOException cause;

  /** Whether the peer has spoken of it, and so will also say that it has gone. */
  boolean heardOf;

  boolean toldGone;

  /** What the peer's GONE has said, or -1. */
  long arrivedAtPeer = -1;

  private volatile @Nullable BufferPool pool;

  /**
   * On iWARP a server may send only once its client has, so the client begins with an empty
   * message.
   */
  private boolean awaitsGreeting;

  private boolean sendsGreeting;
  private boolean progressed;
  private long silentNs;

  Rail(BulkLane lane, long id, long token, InetAddress local, InetSocketAddress remote) {
    RcConnection first = lane.first;
    Capabilities can = first.capabilities();
    this.lane = lane;
    this.id = id;
    this.token = token;
    this.local = local;
    this.further =
        !local.equals(requireNonNull(first.localAddress()).getAddress())
            || !remote.getAddress().equals(first.remoteAddress().getAddress());
    this.depth =
        Math.min(RailReceiver.MOST_BLOCKS, Math.min(can.maxDepth(), can.maxCompletions() / 2));
    Duration limit = lane.settings.connectTimeout();
    boolean tooLong = further && (limit.isZero() || limit.compareTo(LONGEST_DIAL) > 0);
    this.connection =
        new RcConnection(
            first.loop(),
            first.provider(),
            remote,
            lane.settings.withQueueDepth(depth).withConnectTimeout(tooLong ? LONGEST_DIAL : limit),
            this,
            this);
  }

  /** Returns whether it is open or opening between these two addresses. */
  boolean joins(InetAddress own, InetAddress peers) {
    return !connection.isEnding()
        && local.equals(own)
        && connection.remoteAddress().getAddress().equals(peers);
  }

  @Override
  public ConnectException rejection(String message, byte[] privateData) {
    return new ConnectionRejectedException(message, privateData);
  }

  @Override
  public int receivesOn(Capabilities capabilities, boolean scarce) {
    return depth;
  }

  @Override
  public int pieces(boolean scarce) {
    return Piece.MOST;
  }

  @Override
  public boolean isCounted() {
    return false;
  }

  @Override
  public int budgetPercent() {
    return further ? FURTHER_RAILS_PERCENT : 100;
  }

  @Override
  public Membership join(Device on) throws IOException {
    BufferPool joined = BufferPool.join(connection.provider(), on, lane.settings);
    pool = joined;
    return new Membership(
        joined.domain,
        () -> {
          if (sender != null) {
            sender.free();
          }
          if (receiver != null) {
            receiver.free();
          }
          joined.leave();
        });
  }

  @Override
  public void onReady() {
    receiver = new RailReceiver(this, requireNonNull(pool), lane.inbound);
    awaitsGreeting = lane.server && connection.capabilities().runsOverTcp();
    if (awaitsGreeting && !receiver.postExtra()) {
      connection.end(new RdmaException("the buffer pool has no block to spare"));
    } else if (!lane.server || meet(connection.requestData())) {
      connection.handshake(new LaneHello(token, pool.blockBytes, id).encode());
    }
  }

  /** Returns whether the peer is the rail's other end, and otherwise ends the connection. */
  private boolean meet(byte[] privateData) {
    LaneHello peer = LaneHello.decode(privateData);
    if (peer == null || peer.token() != token || peer.blockBytes() <= 0) {
      connection.end(new RdmaException("another program has answered at the server's address"));
      return false;
    }
    BufferPool blocks = requireNonNull(pool);
    sender =
        new RailSender(
            lane, this, blocks, Math.min(blocks.blockBytes, peer.blockBytes()), depth - 1);
    return true;
  }

  @Override
  public void onEstablished(CmEvent event) {
    if (!lane.server && !meet(event.privateData())) {
      return;
    }
    wasEstablished = true;
    if (!lane.server && connection.capabilities().runsOverTcp()) {
      sendsGreeting = true;
      connection.poster().addSend(Opcode.SEND, 0, true);
      connection.poster().postSends();
    }
    lane.onEstablished(this);
  }

  boolean isOpen() {
    return connection.isEstablished() && !awaitsGreeting;
  }

  /** Returns whether it has ended, and the ends have no more to say of it. */
  boolean isSettled() {
    return drained && (!wasEstablished || (toldGone && (!heardOf || arrivedAtPeer >= 0)));
  }

  RailSender sender() {
    return requireNonNull(sender);
  }

  RailReceiver receiver() {
    return requireNonNull(receiver);
  }

  /** Ends the rail, which is open, if a message is overdue. */
  void onTick(long tickNs, boolean alone) {
    boolean awaiting = sender().awaitsCompletion() || receiver().isMissingAny();
    silentNs = progressed || !awaiting ? 0 : silentNs + tickNs;
    progressed = false;
    sender().onTick(tickNs);
    Duration limit = lane.settings.deadPeerTimeout().dividedBy(alone ? 1 : IMPATIENCE);
    if (!limit.isZero() && silentNs > limit.toNanos()) {
      connection.end(lane.overdue(limit));
    }
  }

  // What failed or was flushed stays where it is, and is freed with the queue pair.

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      progressed = true;
      if (!sendsGreeting) {
        NoInline.call(RailSender::onSent, sender());
      }
      sendsGreeting = false;
    }
  }

  @Override
  public void onReceive(
      int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status != CompletionStatus.SUCCESS) {
      return;
    }
    progressed = true;
    if (awaitsGreeting) {
      awaitsGreeting = false;
      receiver().onExtraArrived();
    } else {
      // Only a send fills the block. Any other length would show what the block held before.
      boolean filled = arrival.isSend() && length >= 0 && length <= requireNonNull(pool).blockBytes;
      receiver().onArrival(filled ? length : 0);
      if (!filled) {
        lane.first.end(
            new RdmaException(
                "The peer broke the protocol: it reported bytes on the bulk lane that it had not sent"));
      }
    }
  }

  @Override
  public void afterCompletions() {
    lane.resume();
  }

  @Override
  public void onDrained(@Nullable IOException failure) {
    drained = true;
    cause = failure;
    lane.onDrained(this);
  }

  @Override
  public void onClosed(@Nullable IOException failure) {
    closed = true;
    lane.onClosed();
  }

  /** Names its cards, once it has been established. */
  @Override
  public String toString() {
    return "%s, between %s and %s"
        .formatted(
            connection.capabilities().device(),
            NetUtil.toAddressString(local),
            NetUtil.toAddressString(connection.remoteAddress().getAddress()));
  }
}
