package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.connection.ConnectionListener;
import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.keepalive.KeepaliveTimer;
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
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of a channel's connection: set-up, the two directions, the timers and the draining
 * close. Owned by the channel's loop.
 */
public final class ByteStream implements ConnectionListener, KeepaliveTimer.Sender {
  /** libvalkey looks for a disconnect before it looks for a reply, so it is given time to read. */
  private static final long LINGER_MS = 100;

  /** News that is due may lack a send slot, and then its timer must not spin. */
  private static final long LEAST_TIMER_NS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final Logger log = LoggerFactory.getLogger(ByteStream.class);

  /** Names of devices. */
  private static final Set<String> WARNED_OF = ConcurrentHashMap.newKeySet();

  /** What the stream tells its channel. */
  public interface Owner {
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
  private final RcConnection connection;
  private final KeepaliveTimer keepalive;
  private final Runnable read = this::read;

  private @Nullable StreamProtocol protocol;
  private @Nullable StreamReader reader;
  private @Nullable StreamWriter writer;

  private @Nullable Future<?> closeTimer;
  private @Nullable Future<?> announcementTimer;
  private long unregisteredNs;
  private int ticksSinceLastWrite = Integer.MAX_VALUE;
  private boolean closing;
  private boolean lingering;
  private boolean memoryGone;

  public ByteStream(
      Channel channel,
      VerbsProvider provider,
      InetSocketAddress remote,
      RdmaSettings settings,
      Owner owner) {
    this.channel = channel;
    this.queue = channel.unsafe().outboundBuffer();
    this.settings = settings;
    this.owner = owner;

    this.connection =
        new RcConnection(
            channel.eventLoop(),
            provider,
            remote,
            settings,
            (device, scarce) -> StreamLayout.receivesOn(settings, device, scarce),
            this);
    this.keepalive = new KeepaliveTimer(connection, settings, this);
  }

  public RcConnection connection() {
    return connection;
  }

  @Override
  public void onReady() {
    StreamLayout layout = layout();
    if (settings.sharedPool() != 0 && layout.receives != 0) {
      warnOnceOfPrivateQueues(connection.capabilities().device());
    }
    StreamMemory.allocate(
        connection,
        layout,
        () -> connection.later(this::flush),
        memory -> {
          protocol = new StreamProtocol(connection, memory, settings, isServer());
          reader = new StreamReader(channel, protocol, owner::takeDemand);
          writer = new StreamWriter(protocol, queue);
          protocol.repostReceives();
          byte[] request = connection.requestData();
          if (!isServer() || agree(request)) {
            boolean offers = !isServer() || Hello.decode(request) != null;
            connection.handshake(offers ? Agreement.offer(layout, settings) : new byte[0]);
          }
        });
  }

  private StreamLayout layout() {
    return new StreamLayout(settings, connection.capabilities(), connection.receives());
  }

  private boolean isServer() {
    return channel.parent() != null;
  }

  private static void warnOnceOfPrivateQueues(String device) {
    if (WARNED_OF.add(device)) {
      log.warn(
          "The device {} cannot share receives among connections, so despite sharedPool each has its own, and its own staging memory",
          device);
    }
  }

  /** Returns whether the ends can talk, and otherwise ends the connection. */
  private boolean agree(byte[] peerData) {
    try {
      requireNonNull(protocol)
          .follow(
              Agreement.reach(
                  layout(), connection.capabilities(), Hello.decode(peerData), isServer()));
      return true;
    } catch (RdmaException e) {
      connection.end(e);
      return false;
    }
  }

  @Override
  public void onEstablished(CmEvent event) {
    if (!isServer() && !agree(event.privateData())) {
      return;
    }
    requireNonNull(protocol).post();
    keepalive.start();
    owner.established();
    read();
  }

  @Override
  public void onSend(int tag, CompletionStatus status) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onSent(tag);
      keepalive.confirmed();
    }
  }

  @Override
  public void onReceive(
      int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
    if (status == CompletionStatus.SUCCESS) {
      requireNonNull(protocol).onReceive(tag, arrival, length, immediate);
      keepalive.heard();
      if (arrival == Opcode.WRITE_WITH_IMMEDIATE) {
        ticksSinceLastWrite = Integer.MAX_VALUE;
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
      connection.end(violation(stream));
    }
    read();
    flush();
  }

  private RdmaException violation(StreamProtocol stream) {
    return new RdmaException(
        "%s broke the Valkey Over RDMA protocol: %s".formatted(peer(), stream.violation()));
  }

  public boolean hasUnread() {
    return protocol != null && protocol.readable() > 0;
  }

  /** Fails the writes that a close could not send. */
  public void failUnsent(IOException cause) {
    while (queue.remove(cause)) {}
  }

  public void readLater() {
    Loops.offer(connection.loop(), read);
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
    } catch (Throwable e) {
      connection.end(new RdmaException("Cannot read from " + peer() + ": " + e, e));
    }
  }

  /** Sends what has been flushed, as far as credit and slots allow. */
  public void flush() {
    if (writer == null || !connection.isEstablished()) {
      return;
    }
    try {
      writer.flush();
    } catch (Throwable e) {
      // Part of a message may have gone, so the stream cannot go on.
      connection.end(e instanceof IOException io ? io : new RdmaException("Cannot write: " + e, e));
      queue.remove(e);
    }
    requireNonNull(protocol).endTurnIfIdle();
    if (writer.takeWrote()) {
      ticksSinceLastWrite = 0;
      if (closing && connection.isEstablished()) {
        restartCloseTimeout();
      }
    }
    if (writer.takeFileStalled()) {
      connection.loop().schedule(this::flush, 1, TimeUnit.MILLISECONDS);
    }
    if (announcementTimer == null && protocol.isHoldingBack()) {
      announcementTimer =
          connection
              .loop()
              .schedule(
                  this::announce,
                  Math.max(LEAST_TIMER_NS, protocol.announcementWaitNs()),
                  TimeUnit.NANOSECONDS);
    }
    if (closing) {
      continueClosing();
    }
  }

  private void announce() {
    announcementTimer = null;
    connection.guard(this::flush);
  }

  @Override
  public boolean onTick(long tickNs) {
    ticksSinceLastWrite += ticksSinceLastWrite < Integer.MAX_VALUE ? 1 : 0;
    boolean granted = requireNonNull(protocol).knowsPeerWindow();
    if (!granted) {
      awaitFirstGrant(tickNs);
    }
    return granted;
  }

  @Override
  public boolean awaitsCompletion() {
    return requireNonNull(protocol).awaitsCompletion();
  }

  @Override
  public boolean hasUnsignalled() {
    return requireNonNull(protocol).needsProbe();
  }

  @Override
  public void probe() {
    requireNonNull(protocol).probe();
    protocol.post();
  }

  private void awaitFirstGrant(long tickNs) {
    unregisteredNs += tickNs;
    Duration limit = settings.connectTimeout();
    if (!limit.isZero() && unregisteredNs > limit.toNanos()) {
      connection.end(
          new RdmaException(
              "%s has offered no window after %d ms. Does it speak Valkey Over RDMA?"
                  .formatted(peer(), limit.toMillis())));
    }
  }

  /** Sends what was flushed, waits until the peer's device has it, and disconnects. */
  public void close(boolean abort) {
    closing = true;
    if (abort
        || !connection.isEstablished()
        || settings.closeTimeout().isZero()
        || connection.loop().isShuttingDown()) {
      connection.end(null);
      return;
    }
    requireNonNull(protocol).stopPacing();
    restartCloseTimeout();
    // Later, since this may be a call from inside a read or a write.
    connection.later(this::afterCompletions);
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
    if (stream.holdsData()) {
      if (hasUnsignalled()) {
        probe();
      }
    } else if (ticksSinceLastWrite <= 1 && connection.provider() != RdmaProvider.shm()) {
      lingering = true;
      endAfter(TimeUnit.MILLISECONDS.toNanos(LINGER_MS), () -> null);
    } else {
      connection.end(null);
    }
  }

  private void endAfter(long delayNs, Supplier<@Nullable IOException> cause) {
    cancel(closeTimer);
    closeTimer =
        connection
            .loop()
            .schedule(() -> connection.end(cause.get()), delayNs, TimeUnit.NANOSECONDS);
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    keepalive.stop();
    if (protocol != null) {
      protocol.stopWaiting();
    }
    cancel(closeTimer);
    cancel(announcementTimer);
    try {
      // As with a socket on epoll, what arrived before the end is delivered whatever the demand.
      if (reader != null) {
        reader.read(true);
      }
    } catch (Throwable e) {
      channel.pipeline().fireExceptionCaught(e);
    } finally {
      memoryGone = true;
      connection.registrar().closeLeases();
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
    return NetUtil.toSocketAddressString(connection.remoteAddress());
  }
}
