package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An RDMA connection that carries a moving stream for a while. It is the {@link ByteStream} of mode
 * RDMA, on the same queue and pipeline, but it reads and writes only when it is told to, and gives
 * back what it has not finished instead of ending the channel. Owned by the channel's loop.
 */
public final class Leg implements Carrier.Owner {
  /** With these, a silent fabric is noticed within 2.3 s. A wrong verdict costs only a move. */
  private static final Duration KEEPALIVE = Duration.ofMillis(500);

  private static final Duration DEAD_AFTER = Duration.ofMillis(1500);

  /** What a leg tells its stream. */
  public interface Listener {
    void onEstablished();

    /** Returns whether the leg's bytes are the next to be delivered. */
    boolean mayDeliver();

    /** The pipeline is about to be given so many bytes. */
    void onDelivering(int bytes);

    void afterDelivery();

    /** The leg has taken so many bytes, or has finished with some that it took before. */
    void onWritten(long bytes);

    /** A message could not be read, so no path can go on with the stream. */
    void onWriteFailed(Throwable cause);

    /** The leg sends no more. Its drain may take seconds, if the device is slow to flush. */
    void onEnding(@Nullable IOException cause);

    /**
     * Nothing more arrives. This is the last moment for {@link #takeUnread} and {@link
     * #stopWriting}. Called once, also for a leg that never connected.
     */
    void onDrained(@Nullable IOException cause);

    /** All that the leg held has been freed. */
    void onReleased();
  }

  /**
   * Where a leg has stopped writing. The channel's queue begins after {@code resend}.
   *
   * @param finished how many of the leg's bytes have left the queue
   * @param taken how many it took, all of which may have arrived
   * @param resend the last of the finished bytes, which the peer may lack
   * @param file the reader of the file at the front of the queue, if that has been begun
   */
  @SuppressWarnings("ArrayRecordComponent") // It is handed over once, and never compared.
  public record Rest(long finished, long taken, byte[] resend, @Nullable FileReader file) {}

  final Listener listener;
  final Ticket own;
  private final @Nullable Ticket expected;
  private final Carrier.Owner channelOwner;
  private final ByteStream stream;
  private boolean drained;

  /**
   * Creates a leg, whose {@link #connection} the caller then starts.
   *
   * @param own what this end shows
   * @param expected what the server must show; null on the server, whose listener has checked
   */
  public Leg(
      Channel channel,
      Carrier.Owner channelOwner,
      VerbsProvider provider,
      InetSocketAddress remote,
      StreamPlan plan,
      Ticket own,
      @Nullable Ticket expected,
      Listener listener) {
    this.channelOwner = channelOwner;
    this.own = own;
    this.expected = expected;
    this.listener = listener;
    StreamPlan watchful = new StreamPlan(forLeg(plan.settings()), plan.budgetPercent());
    this.stream = new ByteStream(channel, provider, remote, watchful, this, this);
  }

  private static RdmaSettings forLeg(RdmaSettings settings) {
    return settings
        .withKeepalive(shorter(settings.keepalive(), KEEPALIVE))
        .withDeadPeerTimeout(shorter(settings.deadPeerTimeout(), DEAD_AFTER))
        .withWindowMemory(Math.min(settings.windowMemory(), 2 * KeptBytes.MOST_BYTES));
  }

  /** Returns the shorter of two limits, of which the first may be zero for none. */
  public static Duration shorter(Duration set, Duration longest) {
    return set.isZero() || set.compareTo(longest) > 0 ? longest : set;
  }

  public RcConnection connection() {
    return stream.connection;
  }

  /** Another program may listen at the address that the server named, on another network. */
  void checkPeer(byte[] privateData) throws RdmaException {
    if (expected != null && !expected.equals(Ticket.in(privateData))) {
      throw new RdmaException("The listener there is not the server of this connection");
    }
  }

  /** Takes the channel's queue over, with the file that has been begun at its front. */
  public void startWriting(@Nullable FileReader file) {
    requireNonNull(stream.writer).start(file);
  }

  public void flush() {
    stream.flush();
  }

  /** Returns whether the device may still read a buffer that is in the channel's queue. */
  public boolean holdsWrites() {
    return stream.writer != null && stream.writer.holdsWrites();
  }

  /** Gives the channel's queue back. Never call it from inside a write. */
  public Rest stopWriting() {
    return requireNonNull(stream.writer).stop();
  }

  public void requestRead() {
    if (stream.reader != null) {
      stream.requestRead();
    }
  }

  /** Hands over what has arrived in order and is unread. The leg delivers nothing after that. */
  public void takeUnread(Consumer<ByteBuf> taker) {
    if (stream.reader != null) {
      stream.reader.takeUnread(taker);
    }
  }

  /** Drops all that arrives from now on. */
  public void discardInput() {
    if (stream.reader != null) {
      stream.reader.discardFromNowOn();
      stream.connection.later(stream::resume);
    }
  }

  void onEnding(@Nullable IOException cause) {
    if (!drained) {
      listener.onEnding(cause);
    }
  }

  void onDrained(@Nullable IOException cause) {
    if (!drained) {
      drained = true;
      listener.onDrained(cause);
    }
  }

  @Override
  public void established() {
    listener.onEstablished();
  }

  @Override
  public boolean takeDemand() {
    return listener.mayDeliver() && channelOwner.takeDemand();
  }

  @Override
  public boolean limitsReads() {
    return channelOwner.limitsReads();
  }

  @Override
  public void changePendingBytes(long change) {
    channelOwner.changePendingBytes(change);
  }

  @Override
  public void ended(@Nullable Throwable cause) {
    onDrained((IOException) cause);
    listener.onReleased();
  }
}
