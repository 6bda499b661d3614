package io.reactorrdma.client.resp;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.client.resp.internal.WaitingLine;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The pool of connections for blocking commands and transactions. A connection is matched with a
 * loan only on its own event loop, which is where its closing becomes known. Thread-safe. No
 * caller's code runs under its lock.
 */
final class DedicatedConnections implements Dialer.User {
  final Settings settings;

  private final Dialer dialer;
  private final WaitingLine<Loan<?>> waiting;
  private final Set<DedicatedConnection> open = new HashSet<>();

  /** The open connections that no loan has. The newest is lent first, so that the rest expire. */
  private final ArrayDeque<DedicatedConnection> idle = new ArrayDeque<>();

  /** The open connections whose loops have been asked to serve a waiting loan. */
  private final Set<DedicatedConnection> reserved = new HashSet<>();

  DedicatedConnections(Settings settings, Home home) {
    this.settings = settings;
    this.dialer = home.dialerFor(this);
    this.waiting = new WaitingLine<>(settings, this::whyWaiting);
  }

  /** Starts the loan when a connection is free, or fails it. */
  void acquire(Loan<?> loan) {
    if (waiting.join(loan)) {
      dispatch();
    }
  }

  /** Takes a new connection. Called on its event loop. */
  void onOpen(DedicatedConnection connection) {
    if (!connection.isUsable()) {
      connection.reset(null);
      return;
    }
    synchronized (this) {
      open.add(connection);
      reserved.add(connection);
    }
    serveLater(connection);
  }

  /** Takes back a connection on which a loan has left nothing. Called on its event loop. */
  void release(DedicatedConnection connection) {
    if (!connection.isUsable()) {
      connection.reset(null);
      return;
    }
    connection.restartClock();
    synchronized (this) {
      idle.addLast(connection);
    }
    dispatch();
  }

  /** Frees a connection's place. */
  void onClosed(DedicatedConnection connection) {
    synchronized (this) {
      open.remove(connection);
      idle.remove(connection);
      reserved.remove(connection);
    }
    dispatch();
  }

  /** Returns the channel of any of these connections that is active. */
  synchronized Optional<Channel> anyChannel() {
    return open.stream().map(each -> each.channel).filter(Channel::isActive).findAny();
  }

  void dispose() {
    waiting.dispose();
    dialer.stop();
  }

  @Override
  public synchronized int missingConnections() {
    return Math.min(
        waiting.size() - reserved.size() - idle.size(),
        settings.maxDedicatedConnections() - open.size());
  }

  @Override
  public RespConnection newConnection(Channel channel) {
    return new DedicatedConnection(this, channel);
  }

  @Override
  public void onGiveUp(Throwable cause) {
    waiting.failAll(cause);
  }

  /** Sees that a connection is on its way for each waiting loan, as far as the limit allows. */
  private void dispatch() {
    for (DedicatedConnection free; (free = reserveIfWanted()) != null; ) {
      serveLater(free);
    }
    dialer.dial();
  }

  private synchronized @Nullable DedicatedConnection reserveIfWanted() {
    DedicatedConnection free = reserved.size() < waiting.size() ? idle.pollLast() : null;
    if (free != null) {
      reserved.add(free);
    }
    return free;
  }

  /** A timer runs after the loop's I/O, so that loans which end at once cannot starve the loop. */
  private void serveLater(DedicatedConnection connection) {
    try {
      connection.channel.eventLoop().schedule(() -> serve(connection), 0, NANOSECONDS);
    } catch (RejectedExecutionException stopped) {
      onClosed(connection);
    }
  }

  private void serve(DedicatedConnection connection) {
    boolean usable = connection.isUsable();
    Loan<?> loan;
    synchronized (this) {
      reserved.remove(connection);
      loan = usable ? waiting.poll() : null;
    }
    if (loan != null) {
      connection.lendTo(loan);
    } else {
      release(connection);
    }
  }

  private String whyWaiting() {
    synchronized (this) {
      if (open.size() >= settings.maxDedicatedConnections()) {
        return "all %d are in use; raise maxDedicatedConnections".formatted(open.size());
      }
    }
    return dialer.whyUnconnected();
  }
}
