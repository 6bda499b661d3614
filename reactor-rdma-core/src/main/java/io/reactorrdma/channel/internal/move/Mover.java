package io.reactorrdma.channel.internal.move;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.Leg;
import io.reactorrdma.channel.internal.StreamPlan;
import io.reactorrdma.channel.internal.Ticket;
import io.reactorrdma.channel.internal.frames.Frames;
import io.reactorrdma.channel.internal.frames.Frames.Why;
import io.reactorrdma.channel.internal.frames.Offer;
import io.reactorrdma.connection.internal.budget.BudgetSpentException;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The life of a stream's legs, one at a time, as both ends live it. The subclasses find the legs.
 * Owned by the loop.
 *
 * <p>Each direction moves by itself, and no step waits for the peer. An end says ONTO once its leg
 * is established. It says BACK when the leg has failed, when the peer has said BACK, or when it
 * wants to leave, and then at once sends on the socket all that the peer has not confirmed.
 */
abstract sealed class Mover implements Frames.Sink, Leg.Listener permits ClientMover, ServerMover {
  private static final Duration TICK = Duration.ofMillis(500);

  /** How long a leg that this end has left waits to be ended by the peer, which so learns why. */
  private static final Duration PARTING = Duration.ofMillis(250);

  private enum Stage {
    /** There is no leg. */
    NONE,
    CONNECTING,
    UP,
    /** BACK waits until the device has let go of the writes that it holds. */
    LEAVING,
    /** BACK has been said. */
    LEFT
  }

  final MovingStream stream;
  final Pace pace;
  private final Inbox inbox;

  /** From when it starts to connect until it has drained. */
  @Nullable Leg leg;

  /** Whether the stream is ending, and so begins no leg. */
  boolean stopped;

  private Stage stage = Stage.NONE;
  private Why why = Why.FAILED;
  private volatile @Nullable RdmaProvider path;
  private @Nullable Seat seat;
  private @Nullable Future<?> timer;
  private int unreleased;

  Mover(MovingStream stream) {
    this.stream = stream;
    this.inbox = stream.inbound.inbox;
    this.pace = new Pace(stream.now());
  }

  /** The stream is busy, has no leg, and has waited long enough. */
  abstract void onBusy();

  /** A leg is established. */
  void onMoved(RdmaProvider provider) {}

  /** An established leg has failed. */
  void onFailed() {}

  /** The leg is gone. {@code miss} says why, if it never came up. */
  abstract void afterLeg(@Nullable IOException miss);

  /** Gives up all that serves only to find a leg. */
  void stop() {
    stopped = true;
    if (stage == Stage.CONNECTING) {
      endLeg();
    }
  }

  /** Any thread: returns the provider that carries the stream, or null on TCP. */
  final @Nullable RdmaProvider path() {
    return path;
  }

  final boolean isReleased() {
    return unreleased == 0;
  }

  /** Counts a read or a write on the socket. */
  final void count(int bytes) {
    if (pace.count(bytes) && pace.shouldMove(stream.now()) && leg == null && !stopped) {
      onBusy();
    }
  }

  final Leg newLeg(
      VerbsProvider provider, InetSocketAddress remote, Ticket own, @Nullable Ticket expected) {
    StreamPlan plan = stream.plan;
    plan =
        new StreamPlan(plan.settings().withConnectTimeout(stream.patience), plan.budgetPercent());
    Leg made = new Leg(stream.channel, stream.owner, provider, remote, plan, own, expected, this);
    leg = made;
    stage = Stage.CONNECTING;
    unreleased++;
    return made;
  }

  final void endLeg() {
    if (leg != null) {
      leg.connection().end(null);
    }
  }

  @Override
  public final void onEstablished() {
    Leg up = requireNonNull(leg);
    VerbsProvider provider = up.connection().provider();
    stage = Stage.UP;
    path = provider;
    pace.onMoved(stream.now());
    seat = Seat.take(provider, pace.sample(stream.now()), () -> stream.later(() -> yieldSeat(up)));
    timer = stream.schedule(TICK, this::tick);
    boolean shared = provider.equals(RdmaProvider.shm());
    (shared ? Move.TO_SHARED_MEMORY : Move.TO_RDMA)
        .record(
            stream.peer(),
            shared
                ? "both ends are on this host"
                : "through " + NetUtil.toSocketAddressString(up.connection().remoteAddress()));
    if (inbox.isDiscarding()) {
      up.discardInput();
    }
    stream.outbound.moveOnto(up);
    onMoved(provider);
  }

  private void yieldSeat(Leg displaced) {
    if (displaced.equals(leg)) {
      leave(Why.DISPLACED, null);
    }
  }

  private void tick() {
    requireNonNull(seat).setRate(pace.sample(stream.now()));
    if (pace.isIdle(stream.now())) {
      leave(Why.IDLE, null);
    } else {
      timer = stream.schedule(TICK, this::tick);
    }
  }

  /** Moves this end's output back to the socket. Never call it from inside a write. */
  final void leave(Why reason, @Nullable String failure) {
    if (stage != Stage.UP) {
      return;
    }
    announce(reason, failure);
    if (requireNonNull(leg).holdsWrites()) {
      endLeg();
    } else {
      timer = stream.schedule(PARTING, this::endLeg);
      sayBack();
    }
  }

  private void announce(Why reason, @Nullable String failure) {
    stage = Stage.LEAVING;
    why = reason;
    path = null;
    requireNonNull(seat).vacate();
    stopTimer();
    if (stream.isOver()) {
      return;
    }
    switch (reason) {
      case FAILED -> {
        onFailed();
        stream.suspectPeer();
        Move.FAILED.record(stream.peer(), failure != null ? failure : "the peer has lost the path");
      }
      case DISPLACED -> {
        pace.onDisplaced(stream.now());
        Move.DISPLACED.record(stream.peer(), "a busier connection needs the pinned memory");
      }
      case IDLE -> Move.IDLE.record(stream.peer(), "it frees its pinned memory");
      case CLOSING -> stop();
    }
  }

  private void sayBack() {
    stage = Stage.LEFT;
    stream.outbound.moveBack(why);
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  @Override
  public final void onEnding(@Nullable IOException cause) {
    leave(Why.FAILED, cause == null ? null : Text.reason(cause));
  }

  @Override
  public final void onDrained(@Nullable IOException cause) {
    Leg drained = requireNonNull(leg);
    boolean missed = stage == Stage.CONNECTING;
    if (stage == Stage.UP) {
      announce(Why.FAILED, cause == null ? null : Text.reason(cause));
    }
    stopTimer();
    try {
      drained.takeUnread(inbox::addFromLeg);
      if (stage == Stage.LEAVING) {
        awaitErrorState(drained);
        sayBack();
      }
    } catch (Throwable e) {
      stream.fail(e);
    }
    leg = null;
    stage = Stage.NONE;
    if (cause instanceof BudgetSpentException) {
      Seat.makeRoom(drained.connection().provider(), pace.sample(stream.now()));
    }
    afterLeg(!missed ? null : cause != null ? cause : new IOException("The attempt was given up"));
    stream.later(stream::afterLeg);
  }

  /**
   * A write must not succeed on the socket while the device may still read its buffer. A drain that
   * was cut short does not prove that, but the control thread's next turn does.
   */
  private void awaitErrorState(Leg drained) {
    if (drained.holdsWrites() && !stream.channel.eventLoop().isShuttingDown()) {
      CompletableFuture<Boolean> stopped = drained.connection().provider().submit(() -> true);
      Runnable resume = stream.outbound.pause();
      Future<?> limit = stream.schedule(PARTING, () -> stopped.complete(false));
      stopped.whenComplete(
          (done, failure) ->
              stream.later(
                  () -> {
                    limit.cancel(false);
                    resume.run();
                  }));
    }
  }

  @Override
  public final void onReleased() {
    unreleased--;
    stream.reportIfReleased();
  }

  @Override
  public final boolean mayDeliver() {
    return stream.inbound.isLegsTurn();
  }

  @Override
  public final void onDelivering(int bytes) {
    inbox.countFromLeg(bytes);
    pace.count(bytes);
  }

  @Override
  public final void afterDelivery() {
    stream.inbound.checkForEnd();
  }

  @Override
  public final void onWritten(long bytes) {
    stream.outbound.countOnLeg(bytes);
    pace.count(bytes);
    stream.onProgress(true);
  }

  @Override
  public final void onWriteFailed(Throwable cause) {
    stream.fail(cause);
  }

  @Override
  public final void onData(ByteBuf bytes) throws IOException {
    int length = bytes.readableBytes();
    inbox.addFromSocket(bytes);
    count(length);
  }

  @Override
  public final void onOnto(long offset) throws IOException {
    inbox.onOnto(offset);
  }

  @Override
  public final void onBack(long offset, Why reason) throws IOException {
    if (leg != null) {
      leg.takeUnread(inbox::addFromLeg);
      leave(reason, null);
      endLeg();
    }
    inbox.onBack(offset);
  }

  @Override
  public final void onEnd(long offset) throws IOException {
    inbox.onEnd(offset);
  }

  @Override
  public void onWant() throws IOException {
    throw new ProtocolException("a request for an offer, from a server");
  }

  @Override
  public void onOffer(Offer offer) throws IOException {
    throw new ProtocolException("an offer, from a client");
  }

  @Override
  public void onDecline(String reason) throws IOException {
    throw new ProtocolException("a refusal, from a client");
  }
}
