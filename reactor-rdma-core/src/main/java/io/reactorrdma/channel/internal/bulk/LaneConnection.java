package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.BufferPool;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Piece;
import java.io.IOException;
import java.net.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The queue pair of a bulk lane, from its set-up to its end. Owned by the loop, but for its plan.
 */
final class LaneConnection implements ConnectionListener, ConnectionPlan {
  /** What it tells, on the loop. */
  interface Owner {
    /** Something has arrived, completed, or become possible. */
    void resume();

    void onLaneDrained(@Nullable IOException cause);

    void onLaneClosed();
  }

  final RcConnection connection;
  private final RdmaSettings settings;
  private final Device device;
  private final long token;
  private final boolean server;
  private final Owner owner;
  private final int depth;

  // The control thread reads these only after the loop has finished with the queue pair.
  @Nullable LaneSender sender;
  @Nullable LaneReceiver receiver;

  private volatile @Nullable BufferPool pool;

  /**
   * On iWARP a server may send only once its client has, so the client begins with an empty
   * message.
   */
  private boolean awaitsGreeting;

  private boolean sendsGreeting;
  private boolean progressed;

  LaneConnection(
      RcConnection first, RdmaSettings settings, long token, boolean server, Owner owner) {
    this.settings = settings;
    this.device = first.device();
    this.token = token;
    this.server = server;
    this.owner = owner;
    Capabilities can = device.capabilities();
    this.depth =
        Math.min(LaneReceiver.MOST_BLOCKS, Math.min(can.maxDepth(), can.maxCompletions() / 2));
    this.connection =
        new RcConnection(
            first.loop(),
            first.provider(),
            first.remoteAddress(),
            settings.withQueueDepth(depth),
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
    BufferPool joined = BufferPool.join(connection.provider(), on, settings);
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
    awaitsGreeting = server && connection.capabilities().runsOverTcp();
    if (awaitsGreeting && !receiver.postExtra()) {
      connection.end(new RdmaException("the buffer pool has no block to spare"));
    } else if (!server || meet(connection.requestData())) {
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
            connection, blocks, Math.min(blocks.blockBytes, peer.blockBytes()), depth - 1);
    return true;
  }

  @Override
  public void onEstablished(CmEvent event) {
    if (!server && !meet(event.privateData())) {
      return;
    }
    if (!server && connection.capabilities().runsOverTcp()) {
      sendsGreeting = true;
      connection.poster().addSend(Opcode.SEND, 0, true);
      connection.poster().postSends();
    }
    owner.resume();
  }

  boolean isOpen() {
    return connection.isEstablished() && !awaitsGreeting;
  }

  /** Returns whether anything has completed since the last call. */
  boolean takeProgress() {
    boolean was = progressed;
    progressed = false;
    return was;
  }

  // What failed or was flushed stays where it is, and is freed with the queue pair.

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      progressed = true;
      if (!sendsGreeting) {
        requireNonNull(sender).onSent();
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
      requireNonNull(receiver).onExtraArrived();
    } else {
      // Only a send fills the block. Any other length would show what the block held before.
      boolean filled = arrival.isSend() && length >= 0 && length <= requireNonNull(pool).blockBytes;
      requireNonNull(receiver).onArrival(filled ? length : 0);
      if (!filled) {
        connection.end(
            new RdmaException(
                "The peer broke the protocol: it reported bytes on the bulk lane that it had not sent"));
      }
    }
  }

  @Override
  public void afterCompletions() {
    owner.resume();
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    owner.onLaneDrained(cause);
  }

  @Override
  public void onClosed(@Nullable IOException cause) {
    owner.onLaneClosed();
  }
}
