package io.reactorrdma.connection.internal;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.ConnectionStateMachine.Input;
import io.reactorrdma.connection.internal.ConnectionStateMachine.State;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.loop.LoopShutdownHook;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end of a connection: what begins it, what its drain waits for, and the release of its
 * resources. Owned by the connection's loop, but where a method says not.
 */
final class ConnectionEnd {
  /** A device that has been removed never flushes, so the wait for that has a limit. */
  private static final long DRAIN_LIMIT_MS = 5_000;

  final CloseCause cause = new CloseCause();

  private final RcConnection connection;
  private final ConnectionStateMachine machine;
  private final ConnectionTimer timer;
  private final ConnectionListener listener;
  private final EventLoop loop;
  private final Runnable cancelShutdownHook;
  private boolean awaitsLastWqe;

  /** On iWARP a flush or a disconnect only begins the close, and an event says how it ended. */
  private boolean awaitsDisconnect;

  private boolean peerBeganClose;
  private boolean releaseRequested;

  ConnectionEnd(
      RcConnection connection,
      ConnectionStateMachine machine,
      ConnectionTimer timer,
      ConnectionListener listener) {
    this.connection = connection;
    this.machine = machine;
    this.timer = timer;
    this.listener = listener;
    this.loop = connection.loop();
    this.cancelShutdownHook = LoopShutdownHook.add(loop, () -> endNow("The event loop"));
  }

  void onPrepared() {
    awaitsLastWqe = connection.sharedGroup() != null;
  }

  void onEstablished() {
    awaitsDisconnect = connection.capabilities().runsOverTcp();
  }

  /** Takes an event of the connection manager that ends a connection. */
  void happened(CmEvent event) {
    boolean closes = awaitsDisconnect;
    if (closes) {
      connection.catchUp();
    }
    if (!machine.isEnding()) {
      listener.onEvent(event);
      begin(failureOf(event, connection.isEstablished()));
    } else if (closes && machine.state() == State.DRAINING && peerBeganClose) {
      listener.onEvent(event);
      cause.setIfOrderly(failureOf(event, true));
    }
    if (closes) {
      // Software iWARP never flushes what was posted after the peer had closed.
      drained();
    }
  }

  private @Nullable IOException failureOf(CmEvent event, boolean established) {
    return Failures.of(event, established, connection);
  }

  void happened(DeviceEvent event) {
    IOException failure = Failures.of(event, connection.provider(), connection.remoteAddress());
    if (event.type() == DeviceEvent.Type.DEVICE_REMOVED
        || event.type() == DeviceEvent.Type.QUEUE_ERROR) {
      // No completion will come, so there is no draining.
      abort(failure);
      return;
    }
    connection.catchUp(); // Completions that came first have more to say, and may carry data.
    begin(failure);
    if (peerBeganClose) {
      cause.setIfOrderly(failure);
    }
    awaitsLastWqe &= event.type() != DeviceEvent.Type.LAST_WQE_REACHED;
    proceedIfDrained();
  }

  /** Begins the end, or improves on its cause, if any completion has failed. */
  void judgeCompletions() {
    CompletionStatus worst = cause.worstStatus();
    if (worst == CompletionStatus.FLUSHED && connection.capabilities().runsOverTcp()) {
      if (connection.isEstablished()) { // Before that, the event that is on its way will end it.
        peerBeganClose = true;
        begin(null);
      }
    } else if (worst != CompletionStatus.SUCCESS
        && (!machine.isEnding() || cause.completionsExplain())) {
      IOException failure = Failures.of(worst, connection.provider(), connection.remoteAddress());
      begin(failure);
      cause.setFromCompletions(failure);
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
    cause.set(failure);
    awaitsDisconnect &= failure == null;
    timer.stop();
    if (machine.state() == State.RELEASING) {
      Loops.offer(loop, this::release);
      return;
    }
    String reason = cause.reason();
    // On iWARP the disconnect flushes too, and the error state would reset the connection.
    boolean flush = !awaitsDisconnect;
    connection.provider().control().execute(() -> connection.resources.stop(reason, flush));
    if (isDrained()) {
      Loops.offer(loop, this::drained);
    } else if (!loop.isShuttingDown()) {
      timer.start(TimeUnit.MILLISECONDS.toNanos(DRAIN_LIMIT_MS), this::drained);
    }
  }

  void abort(@Nullable IOException failure) {
    begin(failure);
    drained();
  }

  private boolean isDrained() {
    return !connection.awaitsCompletions() && !awaitsLastWqe && !awaitsDisconnect;
  }

  void proceedIfDrained() {
    if (isDrained()) {
      drained();
    }
  }

  /** Stops waiting for completions, if the end has begun. */
  void drained() {
    if (machine.accept(Input.DRAINED)) {
      timer.stop();
      connection.detach();
      release();
    }
  }

  private void release() {
    if (releaseRequested) {
      return;
    }
    releaseRequested = true;
    String reason = cause.reason();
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
    listener.onDrained(cause.failure());
  }

  private void released() {
    if (machine.accept(Input.RELEASED)) {
      cancelShutdownHook.run();
      listener.onClosed(cause.failure());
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
