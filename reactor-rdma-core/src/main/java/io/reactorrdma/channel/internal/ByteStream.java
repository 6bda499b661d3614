package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.keepalive.KeepaliveTimer;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of a channel's connection: set-up, the two directions, the timers and the draining
 * close. Owned by the channel's loop.
 */
public final class ByteStream
    implements Carrier, ConnectionListener, KeepaliveTimer.Sender, BulkLane.Owner {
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

    /** Returns whether the user has chosen the sizes of the buffers that are read. */
    boolean limitsReads();

    /** Changes the count of unsent bytes that decides whether the channel is writable. */
    void changePendingBytes(long change);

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

  private @Nullable StreamMemory memory;
  private @Nullable BulkLane lane;
  private @Nullable DrainingClose drainingClose;
  private @Nullable Future<?> announcementTimer;
  private long unregisteredNs;
  private int ticksSinceLastWrite = Integer.MAX_VALUE;
  private boolean established;
  private boolean closing;
  private boolean shutDown;
  private boolean drained;
  private boolean holdsWindow;

  /** Set while the first queue pair is destroyed, and the end has not been reported. */
  private @Nullable Runnable reportEnd;

  private boolean memoryGone;
  private boolean ended;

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
            new StreamPlan(settings, channel.config().getOption(RdmaChannelOption.BUDGET_PERCENT)),
            this);
    this.keepalive = new KeepaliveTimer(connection, settings, this);
  }

  public RcConnection connection() {
    return connection;
  }

  @Override
  public VerbsProvider provider() {
    return connection.provider();
  }

  @Override
  public EventLoop loop() {
    return connection.loop();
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
  public void shutdown(Direction direction, ChannelPromise promise) {
    promise.setFailure(
        new UnsupportedOperationException("Valkey Over RDMA has no half-close: use close()"));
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
        allocated -> {
          memory = allocated;
          protocol = new StreamProtocol(connection, allocated, settings, isServer());
          protocol.repostReceives();
          byte[] request = connection.requestData();
          if (!isServer() || agree(request)) {
            Hello hello = !isServer() || Hello.decode(request) != null ? hello() : null;
            connection.handshake(hello == null ? new byte[0] : hello.encode());
          }
        });
  }

  private StreamLayout layout() {
    return new StreamLayout(settings, connection.capabilities(), connection.receives());
  }

  private @Nullable Hello hello() {
    return Agreement.offer(
        layout(), settings, connection.capabilities(), BulkLane.isPossible(connection, settings));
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
    StreamProtocol stream = requireNonNull(protocol);
    try {
      Agreement agreement =
          Agreement.reach(hello(), peerData, connection.capabilities(), isServer());
      if (agreement.lane()) {
        lane = new BulkLane(connection, settings, isServer(), stream, this);
        if (channel.alloc() == ByteBufAllocator.DEFAULT) {
          channel.config().setAllocator(PoolAllocator.INSTANCE);
        }
      }
      stream.follow(agreement, lane);
      reader =
          new StreamReader(
              channel, stream, requireNonNull(memory).window, connection.tally(), owner);
      writer = new StreamWriter(channel, queue, connection, stream, owner, this::flush);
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
    established = true;
    requireNonNull(protocol).post();
    keepalive.start();
    if (closing) {
      drain(false);
    } else {
      owner.established();
      read();
    }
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
    if (stream.peerEnded() && connection.isEstablished()) {
      onPeerEnded();
    }
    resume();
  }

  /**
   * Closes the channel as soon as its last byte has been delivered. Releasing the queue pair takes
   * milliseconds, during which a pool would lend an active channel for a request that must fail.
   */
  private void onPeerEnded() {
    connection.end(null);
    readRest();
    if (!closing && !hasUnread() && (lane == null || lane.nextPlace() == Long.MAX_VALUE)) {
      channel.unsafe().close(channel.unsafe().voidPromise());
    }
  }

  /** As with a socket on epoll, what arrived before the end is delivered whatever the demand. */
  private void readRest() {
    try {
      if (reader != null) {
        reader.read(true);
      }
    } catch (Throwable e) {
      channel.pipeline().fireExceptionCaught(e);
    }
  }

  @Override
  public void resume() {
    read();
    flush();
  }

  private RdmaException violation(StreamProtocol stream) {
    return new RdmaException(
        "%s broke the Valkey Over RDMA protocol: %s".formatted(peer(), stream.violation()));
  }

  private boolean hasUnread() {
    return reader != null && reader.hasUnread();
  }

  @Override
  public void requestRead() {
    if (hasUnread()) {
      // Not from inside the caller, who may be half-way through handling the last read.
      Loops.offer(connection.loop(), read);
    }
  }

  /** Delivers what has been asked for. */
  void read() {
    if (reader == null || memoryGone) {
      return;
    }
    if (closing) {
      // Two channels that close together must not each wait for the other's credit.
      reader.discard();
      return;
    }
    try {
      reader.read(false);
    } catch (Throwable e) {
      connection.end(new RdmaException("Cannot read from " + peer() + ": " + e, e));
    }
  }

  @Override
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
    if (writer.takeWrote()) {
      ticksSinceLastWrite = 0;
      if (drainingClose != null && connection.isEstablished()) {
        drainingClose.restartTimeout();
      }
    }
    if (announcementTimer == null && requireNonNull(protocol).isHoldingBack()) {
      announcementTimer =
          connection
              .loop()
              .schedule(
                  this::announce,
                  Math.max(LEAST_TIMER_NS, protocol.announcementWaitNs()),
                  TimeUnit.NANOSECONDS);
    }
    if (drainingClose != null && writer.isEmpty() && connection.isEstablished()) {
      drainingClose.proceed(ticksSinceLastWrite <= 1);
    }
    // Last, since the close may have waited for this turn to send its End.
    requireNonNull(protocol).endTurnIfIdle();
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
    } else if (lane != null && lane.onTick(tickNs)) {
      flush();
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

  @Override
  public boolean beginClose(boolean abort) {
    if (!ended) {
      drain(abort);
    }
    return !ended;
  }

  @Override
  public void close() {
    connection.end(null);
  }

  /** As with a socket, a stream that holds nothing back ends in order. */
  @Override
  public void onShutdown() {
    shutDown = true;
    if (!closing && requireNonNull(writer).isEmpty()) {
      newClose().proceed(false);
    }
  }

  private DrainingClose newClose() {
    requireNonNull(protocol).hurry();
    // As with a socket, a peer whose bytes were left unread learns of that by a reset.
    return new DrainingClose(connection, protocol, settings.closeTimeout(), !hasUnread());
  }

  /** Sends what was flushed, waits until the peer's device has it, and disconnects. */
  private void drain(boolean abort) {
    closing = true;
    if (!abort && isServer() && connection.isHandshaking() && !loop().isShuttingDown()) {
      return; // The client may count itself connected already, so the close goes on once we do.
    } else if (abort || !connection.isEstablished()) {
      connection.end(null);
      return;
    }
    drainingClose = newClose();
    if (settings.closeTimeout().isZero() || connection.loop().isShuttingDown()) {
      if (requireNonNull(writer).isEmpty()) {
        drainingClose.proceed(false);
      }
      connection.end(null);
      return;
    }
    drainingClose.restartTimeout();
    // Later, since this may be a call from inside a read or a write.
    connection.later(this::afterCompletions);
  }

  @Override
  public void onDrained(@Nullable IOException cause) {
    drained = true;
    keepalive.stop();
    if (protocol != null) {
      protocol.stopWaiting();
    }
    if (drainingClose != null) {
      drainingClose.cancel();
    }
    if (announcementTimer != null) {
      announcementTimer.cancel(false);
    }
    if (lane != null) {
      // The last read waits for the lane, and a shutdown meanwhile must not free the window.
      holdsWindow = requireNonNull(memory).windowLease.acquire();
      lane.end(cause);
    }
    proceedWithEnd();
  }

  @Override
  public void onClosed(@Nullable IOException cause) {
    if (protocol != null) {
      protocol.sendArea().release();
    }
    reportEnd = () -> report(explain(cause));
    proceedWithEnd();
  }

  private void report(@Nullable IOException cause) {
    ended = true;
    if (established && closing && cause != null) {
      // The writes that the close could not send.
      while (queue.remove(cause)) {}
    }
    owner.ended(cause);
  }

  /** A disconnect looks the same after a close, an abort and a crash. Only End tells them apart. */
  private @Nullable IOException explain(@Nullable IOException cause) {
    if (protocol == null) {
      return cause;
    } else if (protocol.violation() != null) {
      return violation(protocol);
    } else if (cause == null
        && established
        && protocol.usesEnd()
        && !protocol.peerEnded()
        && !closing
        && !shutDown
        && !connection.loop().isShuttingDown()) {
      return new RdmaException(
          "Connection reset by peer: %s has gone without an orderly close, so bytes may be missing"
              .formatted(peer()));
    }
    return cause;
  }

  @Override
  public void onLaneEnding() {
    proceedWithEnd();
  }

  /** Each step of the end waits for both queue pairs. */
  private void proceedWithEnd() {
    if (drained && !memoryGone && (lane == null || lane.isDrained())) {
      readLast();
    }
    if (reportEnd != null && (lane == null || lane.isClosed())) {
      Runnable report = reportEnd;
      reportEnd = null;
      report.run();
    }
  }

  private void readLast() {
    try {
      readRest();
      if (writer != null && lane != null) {
        writer.removeFinished();
      }
    } catch (Throwable e) {
      channel.pipeline().fireExceptionCaught(e);
    } finally {
      memoryGone = true;
      if (lane != null) {
        lane.discard();
      }
      if (writer != null) {
        writer.close();
      }
      connection.registrar().closeLeases();
      if (holdsWindow) {
        requireNonNull(memory).windowLease.release();
      }
    }
  }

  private String peer() {
    return NetUtil.toSocketAddressString(connection.remoteAddress());
  }
}
