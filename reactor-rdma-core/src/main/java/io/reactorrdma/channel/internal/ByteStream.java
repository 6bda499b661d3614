package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.wire.StreamMemory;
import io.reactorrdma.channel.internal.wire.StreamProtocol;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.loop.NoInline;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Carries a channel's bytes on an RDMA connection. It sets the connection up, and passes each event
 * to the protocol, the reader, the writer or the {@link StreamEnd}. Owned by the channel's loop.
 */
public final class ByteStream implements Carrier, ConnectionListener, BulkLane.Owner {
  public final RcConnection connection;
  final Channel channel;
  final RdmaSettings settings;
  final Carrier.Owner owner;

  /** Null unless the connection carries a moving stream. */
  final @Nullable Leg leg;

  /** Set once the stream has its memory. */
  private @Nullable StreamProtocol protocol;

  // Set once the ends have agreed what they speak.
  @Nullable StreamReader reader;
  @Nullable StreamWriter writer;
  private @Nullable StreamEnd end;

  /** A leg is used only once the peer's first message has shown that the fabric carries data. */
  private boolean awaitsGrant;

  private boolean ended;

  public ByteStream(
      Channel channel,
      VerbsProvider provider,
      InetSocketAddress remote,
      StreamPlan plan,
      Carrier.Owner owner) {
    this(channel, provider, remote, plan, owner, null);
  }

  ByteStream(
      Channel channel,
      VerbsProvider provider,
      InetSocketAddress remote,
      StreamPlan plan,
      Carrier.Owner owner,
      @Nullable Leg leg) {
    this.leg = leg;
    this.channel = channel;
    this.settings = plan.settings();
    this.owner = owner;
    this.connection = new RcConnection(channel.eventLoop(), provider, remote, settings, plan, this);
  }

  @Override
  public VerbsProvider provider() {
    return connection.provider();
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return connection.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return connection.remoteAddress();
  }

  /** Returns false: input lasts as long as the channel is active. */
  @Override
  public boolean isInputShutdown() {
    return false;
  }

  @Override
  public boolean isOutputShutdown() {
    return !connection.isEstablished();
  }

  @Override
  public void shutdownInput(ChannelPromise promise) {
    shutdownOutput(promise);
  }

  @Override
  public void shutdownOutput(ChannelPromise promise) {
    promise.setFailure(
        new UnsupportedOperationException("Valkey Over RDMA has no half-close: use close()"));
  }

  boolean isServer() {
    return channel.parent() != null;
  }

  @Override
  public void onReady() {
    StreamMemory.allocate(
        connection,
        settings,
        () -> connection.later(this::flush),
        memory -> {
          protocol = new StreamProtocol(connection, memory, settings, isServer());
          if (!isServer() || agree(protocol, connection.requestData())) {
            byte[] hello = protocol.privateData();
            connection.handshake(leg == null ? hello : leg.own.after(hello));
          }
        });
  }

  /** Returns whether the ends can talk, and otherwise ends the connection. */
  private boolean agree(StreamProtocol wire, byte[] peerData) {
    try {
      if (leg != null) {
        leg.checkPeer(peerData);
      }
      BulkLane lane = wire.agree(peerData, this);
      if (lane != null) {
        PoolAllocator.install(channel, connection.provider());
      }
      channel.attr(BulkLane.OF_CHANNEL).set(lane);
      reader = new StreamReader(this, wire, lane);
      writer = new StreamWriter(this, wire, lane);
      end = new StreamEnd(this, wire, lane, reader, writer);
      return true;
    } catch (RdmaException e) {
      connection.end(e);
      return false;
    }
  }

  @Override
  public void onEstablished(CmEvent event) {
    StreamProtocol wire = requireNonNull(protocol);
    if (isServer() || agree(wire, event.privateData())) {
      wire.start();
      boolean open = requireNonNull(end).onEstablished();
      if (leg != null) {
        awaitsGrant = true;
        afterCompletions();
      } else if (open) {
        owner.established();
        requireNonNull(reader).read();
      }
    }
  }

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onSent(tag);
    }
  }

  @Override
  public void onReceive(
      int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onReceive(tag, arrival, length, immediate);
    } else if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
      requireNonNull(protocol).onOversizedMessage();
    }
  }

  @Override
  public void afterCompletions() {
    StreamProtocol wire = requireNonNull(protocol);
    wire.repostReceives();
    RdmaException violation = wire.violation();
    if (violation != null) {
      connection.end(violation);
    } else if (wire.peerEnded() && connection.isEstablished()) {
      requireNonNull(end).onPeerEnded();
    } else if (awaitsGrant && wire.hasGrant() && connection.isEstablished()) {
      awaitsGrant = false;
      owner.established();
    }
    resume();
  }

  @Override
  public boolean awaitsArrivals() {
    return leg != null;
  }

  @Override
  public void resume() {
    if (reader != null) {
      reader.read();
    }
    flush();
  }

  @Override
  public void requestRead() {
    requireNonNull(reader).readLater();
  }

  @Override
  public void flush() {
    NoInline.call(ByteStream::write, this);
  }

  private void write() {
    if (end != null && connection.isEstablished()) {
      end.afterFlush(requireNonNull(writer).flush());
      // Last, since the close may have waited for this turn to send its End.
      requireNonNull(protocol).endTurnIfIdle();
    }
  }

  @Override
  public boolean beginClose(boolean abort) {
    if (end == null) {
      close();
    } else if (!ended) {
      end.beginClose(abort);
    }
    return !ended;
  }

  @Override
  public void close() {
    connection.end(null);
  }

  @Override
  public void onShutdown() {
    if (leg == null) {
      requireNonNull(end).onShutdown();
    }
  }

  @Override
  public void onEnding(@Nullable IOException cause) {
    if (leg != null) {
      connection.later(() -> leg.onEnding(cause));
    }
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    if (end == null) {
      connection.registrar().closeLeases();
    } else {
      end.onDrained(cause);
    }
  }

  @Override
  public void onLaneEnding() {
    requireNonNull(end).release();
  }

  @Override
  public void onClosed(@Nullable IOException cause) {
    if (end == null) {
      report(protocol == null || protocol.violation() == null ? cause : protocol.violation());
    } else {
      end.onClosed(cause);
    }
  }

  /** Tells the channel that all is released. */
  void report(@Nullable IOException cause) {
    ended = true;
    owner.ended(cause);
  }
}
