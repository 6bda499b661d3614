package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The queue pair of a bulk lane, from its set-up to its end. Owned by the loop, but for its plan.
 */
final class LaneConnection implements ConnectionListener, ConnectionPlan {
  final RcConnection connection;
  private final BulkLane bulk;
  private final long token;
  private final int depth;

  // The control thread reads these only after the loop has finished with the queue pair.
  @Nullable LaneSender sender;
  @Nullable LaneReceiver receiver;

  /** Whether nothing more can arrive. */
  boolean drained;

  private volatile @Nullable BufferPool pool;

  /**
   * On iWARP a server may send only once its client has, so the client begins with an empty
   * message.
   */
  private boolean awaitsGreeting;

  private boolean sendsGreeting;
  private boolean progressed;
  private long silentNs;

  LaneConnection(BulkLane bulk, long token) {
    RcConnection first = bulk.first;
    Capabilities can = first.capabilities();
    this.bulk = bulk;
    this.token = token;
    this.depth =
        Math.min(LaneReceiver.MOST_BLOCKS, Math.min(can.maxDepth(), can.maxCompletions() / 2));
    this.connection =
        new RcConnection(
            first.loop(),
            first.provider(),
            first.remoteAddress(),
            bulk.settings.withQueueDepth(depth),
            this,
            this);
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
  public Membership join(Device on) throws IOException {
    BufferPool joined = BufferPool.join(connection.provider(), on, bulk.settings);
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
    receiver = new LaneReceiver(connection, requireNonNull(pool));
    awaitsGreeting = bulk.server && connection.capabilities().runsOverTcp();
    if (awaitsGreeting && !receiver.postExtra()) {
      connection.end(new RdmaException("the buffer pool has no block to spare"));
    } else if (!bulk.server || meet(connection.requestData())) {
      connection.handshake(new LaneHello(token, pool.blockBytes).encode());
    }
  }

  /** Returns whether the peer is the lane's other end, and otherwise ends the connection. */
  private boolean meet(byte[] privateData) {
    LaneHello peer = LaneHello.decode(privateData);
    if (peer == null || peer.token() != token || peer.blockBytes() <= 0) {
      connection.end(new RdmaException("another program has answered at the server's address"));
      return false;
    }
    BufferPool blocks = requireNonNull(pool);
    sender =
        new LaneSender(
            bulk, connection, blocks, Math.min(blocks.blockBytes, peer.blockBytes()), depth - 1);
    return true;
  }

  @Override
  public void onEstablished(CmEvent event) {
    if (!bulk.server && !meet(event.privateData())) {
      return;
    }
    if (!bulk.server && connection.capabilities().runsOverTcp()) {
      sendsGreeting = true;
      connection.poster().addSend(Opcode.SEND, 0, true);
      connection.poster().postSends();
    }
    bulk.resume();
  }

  boolean isOpen() {
    return connection.isEstablished() && !awaitsGreeting;
  }

  LaneSender sender() {
    return requireNonNull(sender);
  }

  LaneReceiver receiver() {
    return requireNonNull(receiver);
  }

  /** Ends the stream if a message is overdue, and returns whether there may be more to send. */
  boolean onTick(long tickNs) {
    boolean awaiting = sender().awaitsCompletion() || receiver().isMissingAny();
    silentNs = progressed || !awaiting ? 0 : silentNs + tickNs;
    progressed = false;
    Duration limit = bulk.settings.deadPeerTimeout();
    if (!limit.isZero() && silentNs > limit.toNanos()) {
      bulk.first.end(
          new RdmaException(
              "A large message to or from %s has made no progress for %d ms. The peer or the link is down, or it has stalled for longer than deadPeerTimeout allows"
                  .formatted(
                      NetUtil.toSocketAddressString(connection.remoteAddress()),
                      limit.toMillis())));
    }
    return sender().onTick(tickNs);
  }

  // What failed or was flushed stays where it is, and is freed with the queue pair.

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      progressed = true;
      if (!sendsGreeting) {
        sender().onSent();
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
        connection.end(
            new RdmaException(
                "The peer broke the protocol: it reported bytes on the bulk lane that it had not sent"));
      }
    }
  }

  @Override
  public void afterCompletions() {
    bulk.resume();
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    drained = true;
    bulk.onDrained(this, cause);
  }

  @Override
  public void onClosed(@Nullable IOException cause) {
    bulk.onClosed();
  }
}
