package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.Link;
import io.reactorrdma.endpoint.internal.LinkListener;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Loops;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The life of a channel's connection: set-up, the two directions, the timers and the draining
 * close. Owned by the channel's loop.
 */
final class ByteStream implements LinkListener {
  /** libvalkey looks for a disconnect before it looks for a reply, so it is given time to read. */
  private static final long LINGER_MS = 100;

  /** What the stream tells its channel. */
  interface Owner {
    void established();

    /** Returns whether a read has been asked for, and uses that request up. */
    boolean takeDemand();

    /** Called once, when all is released. {@code cause} is null after an orderly close. */
    void ended(@Nullable IOException cause);
  }

  private final Channel channel;
  private final ChannelOutboundBuffer queue;
  private final RdmaSettings settings;
  private final Owner owner;
  private final Link link;
  private final Liveness liveness;
  private final Runnable read = this::read;

  private @Nullable StreamProtocol protocol;
  private @Nullable StreamReader reader;
  private @Nullable StreamWriter writer;
  private @Nullable Future<?> ticker;
  private @Nullable Future<?> closeTimer;
  private long unregisteredNs;
  private int ticksSinceLastWord = Integer.MAX_VALUE;
  private boolean closing;
  private boolean lingering;
  private boolean memoryGone;

  ByteStream(
      Channel channel,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      Owner owner) {
    this.channel = channel;
    this.queue = channel.unsafe().outboundBuffer();
    this.settings = settings;
    this.owner = owner;
    this.liveness = new Liveness(settings.keepalive(), settings.deadPeerTimeout());
    this.link =
        new Link(
            channel.eventLoop(),
            provider,
            remote,
            settings,
            settings.sharedPool() == 0 ? StreamMemory.RECEIVES : 0,
            this);
  }

  Link link() {
    return link;
  }

  @Override
  public void onReady() {
    StreamMemory.allocate(
        link,
        settings.windowMemory(),
        () -> Loops.offer(link.loop(), this::flush),
        memory -> {
          protocol = new StreamProtocol(link, memory, settings, channel.parent() != null);
          reader = new StreamReader(channel, protocol, owner::takeDemand);
          writer = new StreamWriter(protocol, queue);
          protocol.repostReceives();
          link.handshake(new byte[0]);
        });
  }

  @Override
  public void onEstablished(CmEvent event) {
    requireNonNull(protocol).post();
    scheduleTick();
    owner.established();
    read();
  }

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onSent(tag);
      liveness.confirmed();
    }
  }

  @Override
  public void onReceive(
      int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onReceive(tag, arrival, length, immediate);
      liveness.heard();
      if (arrival == Opcode.WRITE_WITH_IMMEDIATE) {
        ticksSinceLastWord = Integer.MAX_VALUE;
      }
    } else if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
      requireNonNull(protocol).onOversizedMessage();
    }
  }

  @Override
  public void afterCompletions() {
    StreamProtocol stream = requireNonNull(protocol);
    stream.repostReceives();
    if (stream.violation() != null) {
      link.end(violation(stream));
    }
    read();
    flush();
  }

  private RdmaException violation(StreamProtocol stream) {
    return new RdmaException(
        "%s broke the Valkey Over RDMA protocol: %s".formatted(peer(), stream.violation()));
  }

  boolean hasUnread() {
    return protocol != null && protocol.readable() > 0;
  }

  /** Fails the writes that a close could not send. */
  void failUnsent(IOException cause) {
    while (queue.remove(cause)) {}
  }

  void readLater() {
    Loops.offer(link.loop(), read);
  }

  /** Delivers what has been asked for. */
  void read() {
    if (reader == null || memoryGone) {
      return;
    }
    if (closing) {
      // Two channels that close together must not each wait for the other's credit.
      requireNonNull(protocol).discardReadable();
      return;
    }
    try {
      reader.read(false);
    } catch (RuntimeException | OutOfMemoryError e) {
      link.end(new RdmaException("Cannot read from " + peer() + ": " + e, e));
    }
  }

  /** Sends what has been flushed, as far as credit and slots allow. */
  void flush() {
    if (writer == null || !link.isEstablished()) {
      return;
    }
    try {
      writer.flush();
    } catch (Exception e) {
      // Part of a message may have gone, so the stream cannot go on.
      link.end(e instanceof IOException io ? io : new RdmaException("Cannot write: " + e, e));
      queue.remove(e);
    }
    requireNonNull(protocol).endTurnIfIdle();
    if (writer.takeWrote()) {
      ticksSinceLastWord = 0;
      if (closing && link.isEstablished()) {
        restartCloseTimeout();
      }
    }
    if (writer.takeFileStalled()) {
      link.loop().schedule(this::flush, 1, TimeUnit.MILLISECONDS);
    }
    if (closing) {
      continueClosing();
    }
  }

  /** Ticks fall on a common grid, so that idle connections wake their loop once between them. */
  private void scheduleTick() {
    long periodNs = liveness.tickNs();
    long delayNs = periodNs - Math.floorMod(link.loop().ticker().nanoTime(), periodNs);
    delayNs += delayNs < periodNs / 2 ? periodNs : 0;
    ticker = link.loop().schedule(this::tick, delayNs, TimeUnit.NANOSECONDS);
  }

  private void tick() {
    if (!link.isEstablished()) {
      return;
    }
    scheduleTick();
    ticksSinceLastWord += ticksSinceLastWord < Integer.MAX_VALUE ? 1 : 0;
    StreamProtocol stream = requireNonNull(protocol);
    if (!stream.knowsPeerWindow()) {
      awaitFirstGrant();
      return;
    }
    switch (liveness.tick(stream.ledger().awaitsCompletion(), stream.ledger().hasUnsignalled())) {
      case FINE -> {}
      case PROBE -> {
        stream.probe();
        stream.post();
      }
      case DEAD ->
          link.end(
              new RdmaException(
                  "%s has acknowledged nothing for %d ms. It or the link is down, or it has stalled"
                          .formatted(peer(), settings.deadPeerTimeout().toMillis())
                      + " for longer than deadPeerTimeout allows"));
    }
  }

  private void awaitFirstGrant() {
    unregisteredNs += liveness.tickNs();
    Duration limit = settings.connectTimeout();
    if (!limit.isZero() && unregisteredNs > limit.toNanos()) {
      link.end(
          new RdmaException(
              "%s has offered no window after %d ms. Does it speak Valkey Over RDMA?"
                  .formatted(peer(), limit.toMillis())));
    }
  }

  /** Sends what was flushed, waits until the peer's device has it, and disconnects. */
  void close(boolean abort) {
    closing = true;
    if (abort
        || !link.isEstablished()
        || settings.closeTimeout().isZero()
        || link.loop().isShuttingDown()) {
      link.end(null);
      return;
    }
    restartCloseTimeout();
    // Later, since this may be a call from inside a read or a write.
    Loops.offer(link.loop(), this::afterCompletions);
  }

  private void restartCloseTimeout() {
    endAfter(
        settings.closeTimeout().toNanos(),
        () ->
            new RdmaException(
                "Closed with writes unsent: %s took none for %d ms (closeTimeout)"
                    .formatted(peer(), settings.closeTimeout().toMillis())));
  }

  private void continueClosing() {
    StreamProtocol stream = requireNonNull(protocol);
    if (lingering || !requireNonNull(writer).isEmpty()) {
      return;
    }
    if (stream.ledger().holdsData()) {
      if (stream.ledger().hasUnsignalled()) {
        stream.probe();
        stream.post();
      }
    } else if (ticksSinceLastWord <= 1 && link.provider() != RdmaProvider.shm()) {
      lingering = true;
      endAfter(TimeUnit.MILLISECONDS.toNanos(LINGER_MS), () -> null);
    } else {
      link.end(null);
    }
  }

  private void endAfter(long delayNs, Supplier<@Nullable IOException> cause) {
    cancel(closeTimer);
    closeTimer = link.loop().schedule(() -> link.end(cause.get()), delayNs, TimeUnit.NANOSECONDS);
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    cancel(ticker);
    if (protocol != null) {
      protocol.stopWaiting();
    }
    cancel(closeTimer);
    try {
      // As with a socket on epoll, what arrived before the end is delivered whatever the demand.
      if (reader != null) {
        reader.read(true);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      channel.pipeline().fireExceptionCaught(e);
    } finally {
      memoryGone = true;
      link.closeLeases();
    }
  }

  @Override
  public void onClosed(@Nullable IOException cause) {
    if (protocol != null) {
      protocol.sendArea().release();
    }
    owner.ended(protocol != null && protocol.violation() != null ? violation(protocol) : cause);
  }

  private static void cancel(@Nullable Future<?> timer) {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  private String peer() {
    return NetUtil.toSocketAddressString(link.remoteAddress());
  }
}
