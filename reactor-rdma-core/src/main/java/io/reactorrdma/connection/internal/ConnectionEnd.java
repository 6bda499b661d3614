package io.reactorrdma.connection.internal;

import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.connection.internal.ConnectionStateMachine.Input;
import io.reactorrdma.connection.internal.ConnectionStateMachine.State;
import io.reactorrdma.internal.Text;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.loop.LoopShutdownHook;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end of a connection: what begins it, what its drain waits for, and the release of its
 * resources. Owned by the connection's loop, but where a method says not.
 */
final class ConnectionEnd {
  /** A device that has been removed never flushes, so the wait for that has a limit. */
  private static final long DRAIN_LIMIT_MS = 5_000;

  private final RcConnection connection;
  private final ConnectionStateMachine machine;
  private final ConnectionListener listener;
  private final EventLoop loop;
  private final Runnable cancelShutdownHook;

  /** It limits first the set-up and last the drain. */
  private @Nullable Future<?> timer;

  private long setUpNs;

  /**
   * Null for an orderly close. The completion that tells what went wrong can come after those that
   * it flushed, and after the disconnect with which the peer answered it, so a vague cause may be
   * replaced by a better one.
   */
  private @Nullable IOException cause;

  private boolean causeIsVague;

  /** The first status that was an error, or else FLUSHED, or else SUCCESS. */
  private CompletionStatus worst = CompletionStatus.SUCCESS;

  private boolean awaitsLastWqe;

  /** On iWARP a flush or a disconnect only begins the close, and an event says how it ended. */
  private boolean awaitsDisconnect;

  private boolean wasEstablished;
  private boolean peerBeganClose;
  private boolean releaseRequested;

  ConnectionEnd(
      RcConnection connection, ConnectionStateMachine machine, ConnectionListener listener) {
    this.connection = connection;
    this.machine = machine;
    this.listener = listener;
    this.loop = connection.loop();
    this.cancelShutdownHook = LoopShutdownHook.add(loop, () -> endNow("The event loop"));
  }

  /** Lets the time of the set-up run on, towards a limit of which zero means none. */
  void resumeSetUpClock(Duration limit) {
    if (!limit.isZero()) {
      startTimer(limit.toNanos() - setUpNs, () -> begin(Failures.timeout(limit, peer())));
    }
    setUpNs -= loop.ticker().nanoTime();
  }

  void onPrepared() {
    // The time that the owner takes before the handshake is not the peer's fault.
    setUpNs += loop.ticker().nanoTime();
    stopTimer();
    awaitsLastWqe = connection.sharedGroup() != null;
  }

  void onEstablished() {
    wasEstablished = true;
    stopTimer();
    awaitsDisconnect = connection.capabilities().runsOverTcp();
  }

  private void startTimer(long delayNs, Runnable task) {
    timer = loop.schedule(task, delayNs, TimeUnit.NANOSECONDS);
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private String peer() {
    return "%s (%s)"
        .formatted(
            NetUtil.toSocketAddressString(connection.remoteAddress()),
            connection.provider().name());
  }

  /** Takes an event of the connection manager that ends a connection. */
  void happened(CmEvent event) {
    boolean closes = awaitsDisconnect;
    if (closes) {
      connection.poller.catchUp();
    }
    if (!machine.isEnding()) {
      listener.onEvent(event);
      begin(Failures.of(event, connection.isEstablished(), peer(), connection.plan));
    } else if (closes && machine.state() == State.DRAINING && peerBeganClose) {
      listener.onEvent(event);
      cause = cause != null ? cause : Failures.of(event, true, peer(), connection.plan);
    }
    if (closes) {
      // Software iWARP never flushes what was posted after the peer had closed.
      drained();
    }
  }

  void happened(DeviceEvent event) {
    IOException failure = Failures.of(event, peer());
    if (event.type() == DeviceEvent.Type.DEVICE_REMOVED
        || event.type() == DeviceEvent.Type.QUEUE_ERROR) {
      // No completion will come, so there is no draining.
      abort(failure);
      return;
    }
    connection.poller
        .catchUp(); // Completions that came first have more to say, and may carry data.
    begin(failure);
    if (peerBeganClose && cause == null) {
      cause = failure;
    }
    awaitsLastWqe &= event.type() != DeviceEvent.Type.LAST_WQE_REACHED;
    proceedIfDrained();
  }

  void note(CompletionStatus status) {
    if (status != CompletionStatus.SUCCESS
        && (worst == CompletionStatus.SUCCESS || worst == CompletionStatus.FLUSHED)) {
      worst = status;
    }
  }

  /** Begins the end, or improves on its cause, if any completion has failed. */
  void judgeCompletions() {
    boolean onlyFlushed = worst == CompletionStatus.FLUSHED;
    if (onlyFlushed && connection.capabilities().runsOverTcp()) {
      if (connection.isEstablished()) { // Before that, the event that is on its way will end it.
        peerBeganClose = true;
        begin(null);
      }
    } else if (worst != CompletionStatus.SUCCESS
        && (!machine.isEnding() || (!onlyFlushed && (cause == null || causeIsVague)))) {
      IOException failure = Failures.of(worst, peer());
      begin(failure);
      cause = failure;
      causeIsVague = onlyFlushed;
    }
  }

  /** As {@link RcConnection#end}. */
  void begin(@Nullable IOException failure) {
    boolean wasOpen = connection.isEstablished();
    if (!machine.accept(Input.END)) {
      return;
    }
    if (wasOpen || failure != null) {
      connection.count(wasOpen ? Count.CONNECTIONS_CLOSED : Count.HANDSHAKE_ERRORS);
    }
    cause = failure;
    listener.onEnding(failure);
    awaitsDisconnect &= failure == null;
    stopTimer();
    if (machine.state() == State.RELEASING) {
      Loops.offer(loop, this::release);
      return;
    }
    String reason = reason();
    // On iWARP the disconnect flushes too, and the error state would reset the connection.
    boolean flush = !awaitsDisconnect;
    connection.provider().control().execute(() -> connection.resources.stop(reason, flush));
    if (isDrained()) {
      Loops.offer(loop, this::drained);
    } else if (!loop.isShuttingDown()) {
      startTimer(TimeUnit.MILLISECONDS.toNanos(DRAIN_LIMIT_MS), this::drained);
    }
  }

  /** Returns what to tell a peer that is waiting for an answer. */
  private String reason() {
    return cause == null ? "" : Text.reason(cause);
  }

  void abort(@Nullable IOException failure) {
    begin(failure);
    drained();
  }

  private boolean isDrained() {
    return machine.state() == State.DRAINING
        && !connection.poster().awaitsCompletions()
        && !awaitsLastWqe
        && !awaitsDisconnect;
  }

  void proceedIfDrained() {
    if (isDrained()) {
      drained();
    }
  }

  /** Stops waiting for completions, if the end has begun. */
  void drained() {
    if (machine.accept(Input.DRAINED)) {
      stopTimer();
      connection.poster().detach();
      release();
    }
  }

  private void release() {
    if (releaseRequested) {
      return;
    }
    releaseRequested = true;
    connection.tally().add(Count.FAILURES, wasEstablished && cause != null ? 1 : 0);
    String reason = reason();
    connection
        .provider()
        .control()
        .execute(
            () -> {
              try {
                connection.resources.release(reason);
              } finally {
                Loops.offer(loop, this::released);
              }
            });
    listener.onDrained(cause);
  }

  private void released() {
    if (machine.accept(Input.RELEASED)) {
      cancelShutdownHook.run();
      listener.onClosed(cause);
    }
  }

  /**
   * The loop may not outlive the control thread's work, so the end is reported without waiting for
   * it. Memory that the listener then frees is still freed after the queue pair, by the same
   * thread.
   */
  private void endNow(String what) {
    boolean established = connection.isEstablished();
    if (established) {
      connection.guard(listener::onShutdown);
    }
    abort(established ? null : new RdmaException(what + " has shut down"));
    release();
    released();
  }

  /** Any thread. The regions go too, but only once the loop has finished with them. */
  void libraryIsShuttingDown() {
    Runnable end =
        () -> {
          endNow("reactor-rdma");
          connection.registrar().closeLeases();
        };
    if (!Loops.offer(loop, end)) {
      loop.terminationFuture().addListener(ended -> connection.registrar().closeLeases());
    }
  }
}
