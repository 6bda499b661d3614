package io.reactorrdma.client.resp;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.internal.Resubscription;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * The pool of connections for blocking commands and transactions. A connection is matched with a
 * loan only on its own event loop, which is where its closing becomes known. Thread-safe. No
 * caller's code runs under its lock.
 */
final class DedicatedConnections {
  private final Settings settings;
  private final BooleanSupplier sharedHasConnected;
  private final Set<Loan<?>> waiting = new LinkedHashSet<>();
  private final Map<DedicatedConnection, Disposable> connecting = new HashMap<>();
  private final Set<DedicatedConnection> open = new HashSet<>();

  /** The open connections that no loan has. The newest is lent first, so that the rest expire. */
  private final ArrayDeque<DedicatedConnection> idle = new ArrayDeque<>();

  /** The open connections whose loops have been asked to serve a waiting loan. */
  private final Set<DedicatedConnection> reserved = new HashSet<>();

  private @Nullable Throwable lastFailure;
  private int failures;
  private boolean everConnected;
  private boolean disposed;

  DedicatedConnections(Settings settings, BooleanSupplier sharedHasConnected) {
    this.settings = settings;
    this.sharedHasConnected = sharedHasConnected;
  }

  /** Starts the loan when a connection is free, or fails it. */
  void acquire(Loan<?> loan) {
    RuntimeException refusal;
    synchronized (this) {
      if (disposed) {
        refusal = ReconnectingConnection.disposedError();
      } else if (waiting.size() >= settings.maxPending()) {
        refusal = settings.tooManyPending();
      } else if (loan.isCancelled()) {
        return;
      } else {
        refusal = null;
        waiting.add(loan);
      }
    }
    if (refusal != null) {
      Resubscription.afterPause(() -> loan.fail(refusal));
      return;
    }
    loan.waitTimer.update(
        LibrarySchedulers.PARALLEL.schedule(
            () -> timeOut(loan), settings.timeout().toNanos(), NANOSECONDS));
    dispatch();
  }

  /** Takes a loan out of the queue, and tells whether it was there. */
  synchronized boolean withdraw(Loan<?> loan) {
    return waiting.remove(loan);
  }

  /** Takes back a connection on which a loan has left nothing. Called on its event loop. */
  void release(DedicatedConnection connection) {
    if (!connection.isUsable()) {
      connection.close(null);
      return;
    }
    connection.startIdling();
    synchronized (this) {
      idle.addLast(connection);
    }
    dispatch();
  }

  /** Frees a connection's place. It is {@code lost} if the client did not close it. */
  void onClosed(DedicatedConnection connection, boolean lost) {
    synchronized (this) {
      open.remove(connection);
      idle.remove(connection);
      reserved.remove(connection);
      // A server that closes each connection at once must not be dialled in a tight loop.
      failures = Math.max(failures, lost ? 1 : 0);
    }
    dispatch();
  }

  /** Returns the channel of any of these connections that is active. */
  synchronized Optional<Channel> anyChannel() {
    return open.stream().map(DedicatedConnection::channel).filter(Channel::isActive).findAny();
  }

  void dispose() {
    List<Disposable> attempts;
    List<DedicatedConnection> connections;
    synchronized (this) {
      disposed = true;
      attempts = List.copyOf(connecting.values());
      connections = List.copyOf(open);
    }
    attempts.forEach(Disposable::dispose);
    connections.forEach(connection -> connection.onLoop(() -> connection.close(null)));
    failWaiting(ReconnectingConnection.disposedError());
  }

  /** Sees that a connection is on its way for each waiting loan, as far as the limit allows. */
  private void dispatch() {
    List<Runnable> steps = new ArrayList<>();
    synchronized (this) {
      while (!disposed && connecting.size() + reserved.size() < waiting.size()) {
        DedicatedConnection free = idle.pollLast();
        if (free != null) {
          reserved.add(free);
          steps.add(() -> serveLater(free));
        } else if (connecting.size() + open.size() < settings.maxDedicatedConnections()) {
          DedicatedConnection fresh = new DedicatedConnection(this, settings);
          Disposable.Swap attempt = Disposables.swap();
          int earlierFailures = failures;
          connecting.put(fresh, attempt);
          steps.add(() -> attempt.replace(connect(fresh, earlierFailures)));
        } else {
          break;
        }
      }
    }
    steps.forEach(Runnable::run);
  }

  private Disposable connect(DedicatedConnection connection, int earlierFailures) {
    return Handshake.connect(settings, connection, earlierFailures)
        .subscribe(
            handler -> onOpen(connection, handler),
            cause -> onFailure(connection, cause, earlierFailures + 1));
  }

  private void onOpen(DedicatedConnection connection, CommandHandler handler) {
    connection.onOpen(handler);
    synchronized (this) {
      connecting.remove(connection);
      open.add(connection);
      reserved.add(connection);
      everConnected = true;
      lastFailure = null;
      failures = 0;
    }
    // Only now, so that a connection that has closed already is still taken out of the sets.
    connection.watchClose();
    serveLater(connection);
  }

  private void onFailure(DedicatedConnection connection, Throwable cause, int failuresInARow) {
    boolean reached = sharedHasConnected.getAsBoolean();
    synchronized (this) {
      connecting.remove(connection);
      failures = Math.max(failures, failuresInARow);
      lastFailure = cause;
      reached |= everConnected;
    }
    if (!reached || Handshake.isFinal(cause)) {
      failWaiting(cause);
    }
    dispatch();
  }

  /** A timer runs after the loop's I/O, so that loans which end at once cannot starve the loop. */
  private void serveLater(DedicatedConnection connection) {
    try {
      connection.channel().eventLoop().schedule(() -> serve(connection), 0, NANOSECONDS);
    } catch (RejectedExecutionException stopped) {
      onClosed(connection, true);
    }
  }

  private void serve(DedicatedConnection connection) {
    boolean usable = connection.isUsable();
    Loan<?> loan = null;
    synchronized (this) {
      reserved.remove(connection);
      usable &= !disposed;
      if (usable && !waiting.isEmpty()) {
        loan = waiting.iterator().next();
        waiting.remove(loan);
      }
    }
    if (loan != null) {
      connection.lendTo(loan);
    } else if (usable) {
      release(connection);
    } else {
      connection.close(null);
      dispatch();
    }
  }

  private void timeOut(Loan<?> loan) {
    String why;
    synchronized (this) {
      if (!waiting.remove(loan)) {
        return;
      }
      why =
          open.size() >= settings.maxDedicatedConnections()
              ? "all %d are in use; raise maxDedicatedConnections".formatted(open.size())
              : "none could be opened"
                  + (lastFailure == null ? "" : ": " + lastFailure.getMessage());
    }
    loan.fail(
        new TimeoutException(
            "Nothing was sent: no connection for a blocking command or a transaction was free"
                + " within %d ms, as %s".formatted(settings.timeout().toMillis(), why)));
  }

  private void failWaiting(Throwable cause) {
    List<Loan<?>> loans;
    synchronized (this) {
      loans = List.copyOf(waiting);
      waiting.clear();
    }
    loans.forEach(loan -> loan.fail(cause));
  }
}
