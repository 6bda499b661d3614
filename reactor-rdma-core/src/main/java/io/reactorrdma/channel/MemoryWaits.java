package io.reactorrdma.channel;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.RejectReason;
import io.reactorrdma.connection.internal.budget.BudgetSpentException;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.verbs.RdmaException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.retry.Retry;

/**
 * The callers of one pool who wait for pinned memory, in a line for each server. Thread-safe. No
 * caller's code runs under its lock.
 */
final class MemoryWaits {
  private static final Logger log = LoggerFactory.getLogger(MemoryWaits.class);
  private static final long FIRST_PAUSE_MS = 20;
  private static final long LONGEST_PAUSE_MS = 500;
  private static final long WARNING_PAUSE_NS = TimeUnit.MINUTES.toNanos(1);

  private record Waiter(MonoSink<Boolean> turn, long sinceNs) {}

  private static final class Line {
    final ArrayDeque<Waiter> waiters = new ArrayDeque<>();
    Throwable shortage;
    long pauseMs = FIRST_PAUSE_MS;

    Line(Throwable shortage) {
      this.shortage = shortage;
    }
  }

  private final Duration longestWait;
  private final int mostWaiters;
  private final Runnable freeOwnMemory;

  /** Changed only under the lock. A line has a timer, and goes when that finds it empty. */
  private final Map<SocketAddress, Line> lines = new ConcurrentHashMap<>();

  private long warnedNs = System.nanoTime() - WARNING_PAUSE_NS;

  /** {@code freeOwnMemory} runs now and then while callers wait for this process's budget. */
  MemoryWaits(Duration longestWait, int mostWaiters, Runnable freeOwnMemory) {
    this.longestWait = longestWait;
    this.mostWaiters = mostWaiters;
    this.freeOwnMemory = freeOwnMemory;
  }

  /** Subscribes to {@code acquire} when it is the caller's turn, and again after each shortage. */
  <T> Mono<T> around(SocketAddress server, Mono<T> acquire) {
    long sinceNs = System.nanoTime();
    Mono<T> patient =
        acquire.retryWhen(
            Retry.from(
                signals ->
                    signals
                        .map(Retry.RetrySignal::failure)
                        .concatMap(
                            failure ->
                                isShortage(failure)
                                    ? turn(server, failure, sinceNs)
                                    : Mono.error(failure),
                            0)));
    return lines.containsKey(server) ? turn(server, null, sinceNs).then(patient) : patient;
  }

  private static boolean isShortage(Throwable failure) {
    return failure instanceof BudgetSpentException
        || (failure instanceof ConnectionRejectedException rejected
            && RejectReason.decode(rejected.privateData()).startsWith(BudgetSpentException.PREFIX));
  }

  private Mono<Boolean> turn(SocketAddress server, @Nullable Throwable shortage, long sinceNs) {
    return Mono.create(
        sink -> {
          Waiter waiter = new Waiter(sink, sinceNs);
          join(server, waiter, shortage).run();
          sink.onCancel(() -> leave(server, waiter));
        });
  }

  /**
   * Returns what to tell the waiter at once. One who has met a shortage has had a turn, and goes to
   * the front.
   */
  private synchronized Runnable join(
      SocketAddress server, Waiter waiter, @Nullable Throwable shortage) {
    Line line = lines.get(server);
    if (shortage == null && (line == null || line.waiters.isEmpty())) {
      return () -> waiter.turn.success(true);
    }
    if (line == null) {
      line = open(server, requireNonNull(shortage));
    }
    line.shortage = shortage == null ? line.shortage : shortage;
    if (line.waiters.size() >= mostWaiters) {
      RdmaException full =
          new RdmaException(
              "%d callers wait for a connection to %s already. %s"
                  .formatted(mostWaiters, server, Text.reason(line.shortage)),
              line.shortage);
      return () -> waiter.turn.error(full);
    }
    if (shortage == null) {
      line.waiters.addLast(waiter);
    } else {
      line.waiters.addFirst(waiter);
    }
    return () -> {};
  }

  private Line open(SocketAddress server, Throwable shortage) {
    Line line = new Line(shortage);
    lines.put(server, line);
    tickLater(server, line);
    if (System.nanoTime() - warnedNs >= WARNING_PAUSE_NS) {
      warnedNs = System.nanoTime();
      log.warn("Callers are waiting for a connection to {}. {}", server, Text.reason(shortage));
    }
    return line;
  }

  private synchronized void leave(SocketAddress server, Waiter waiter) {
    Line line = lines.get(server);
    if (line != null) {
      line.waiters.remove(waiter);
    }
  }

  /** Gives the first caller its turn. */
  void admitOne(SocketAddress server) {
    Line line = lines.get(server);
    if (line == null) {
      return;
    }
    Waiter first;
    synchronized (this) {
      first = line.waiters.poll();
    }
    if (first != null) {
      first.turn.success(true);
    }
  }

  private void tickLater(SocketAddress server, Line line) {
    LibrarySchedulers.PARALLEL.schedule(
        () -> tick(server, line), line.pauseMs, TimeUnit.MILLISECONDS);
  }

  /** Nothing tells when another user of either budget has freed memory, so one caller looks. */
  private void tick(SocketAddress server, Line line) {
    List<Waiter> late;
    Throwable shortage;
    synchronized (this) {
      if (line.waiters.isEmpty()) {
        lines.remove(server);
        return;
      }
      long nowNs = System.nanoTime();
      late =
          line.waiters.stream()
              .filter(waiter -> nowNs - waiter.sinceNs >= longestWait.toNanos())
              .toList();
      line.waiters.removeAll(new HashSet<>(late));
      shortage = line.shortage;
      line.pauseMs = Math.min(2 * line.pauseMs, LONGEST_PAUSE_MS);
      tickLater(server, line);
    }
    for (Waiter waiter : late) {
      waiter.turn.error(
          new RdmaException(
              "No connection to %s within %d ms. %s"
                  .formatted(server, longestWait.toMillis(), Text.reason(shortage)),
              shortage));
    }
    if (shortage instanceof BudgetSpentException) {
      freeOwnMemory.run();
    }
    admitOne(server);
  }

  /** Fails all who wait. */
  void failAll() {
    List<Waiter> all = new ArrayList<>();
    synchronized (this) {
      for (Line line : lines.values()) {
        all.addAll(line.waiters);
        line.waiters.clear();
      }
    }
    all.forEach(
        waiter ->
            waiter.turn.error(
                new RdmaException(
                    "The pool was disposed of while this caller waited for pinned memory")));
  }
}
