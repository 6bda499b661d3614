package io.reactorrdma.client.resp.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.Resubscription;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The work that waits for a connection, oldest first: commands, service calls or loans. It bounds
 * their number and their wait. Thread-safe. No other code runs under its lock.
 */
public final class WaitingLine<W extends WaitingLine.Waiter> {
  /** Work of which nothing has been sent. Its methods may be called on any thread. */
  public interface Waiter {
    boolean isOver();

    /** Returns the {@link System#nanoTime} at which it stops waiting. */
    long sendByNs();

    void timeOutUnsent(String why);

    void fail(Throwable error);

    /** Fails because the line, or a limit like its own, has no place for it. */
    default void refuse(Throwable reason) {
      fail(reason);
    }
  }

  private final Settings settings;
  private final Supplier<String> whyWaiting;
  private final ArrayDeque<W> line = new ArrayDeque<>();

  /** What has left the line and still counts towards {@code maxPending}. */
  private final AtomicInteger unanswered = new AtomicInteger();

  private boolean sweeping;

  /** When the next sweep is due. A timer that was set for another time does nothing. */
  private long sweepNs;

  private boolean disposed;

  public WaitingLine(Settings settings, Supplier<String> whyWaiting) {
    this.settings = settings;
    this.whyWaiting = whyWaiting;
  }

  public static IllegalStateException disposedError() {
    return new IllegalStateException("This RespClient has been disposed; build a new one");
  }

  /** An ordinary thread hears of a full queue at once, which is what slows it down. */
  public static void refuse(Waiter waiter, Exception refusal) {
    if (refusal instanceof RejectedExecutionException && !Resubscription.isOnSharedThread()) {
      waiter.refuse(refusal);
    } else {
      Resubscription.afterPause(() -> waiter.refuse(refusal));
    }
  }

  /** Adds a waiter, or fails it and returns false. */
  public boolean join(W waiter) {
    RuntimeException refusal;
    synchronized (this) {
      int room = settings.maxPending() - unanswered.get();
      if (disposed) {
        refusal = disposedError();
      } else if (line.size() >= room && size() >= room) {
        refusal = settings.tooManyPending();
      } else {
        line.addLast(waiter);
        if (!sweeping || isDueBeforeSweep(waiter)) {
          sweepIn(waiter.sendByNs() - System.nanoTime());
        }
        return true;
      }
    }
    refuse(waiter, refusal);
    return false;
  }

  /** Counts the waiters. One that was cancelled between two others counts until the next sweep. */
  public synchronized int size() {
    while (!line.isEmpty() && line.getLast().isOver()) {
      line.removeLast();
    }
    while (!line.isEmpty() && line.getFirst().isOver()) {
      line.removeFirst();
    }
    return line.size();
  }

  public synchronized @Nullable W poll() {
    return size() == 0 ? null : line.removeFirst();
  }

  /** Takes the oldest waiter, which stays pending until {@link #countAnswered} takes it off. */
  public synchronized @Nullable W pollToSend() {
    W next = line.pollFirst();
    if (next != null) {
      unanswered.incrementAndGet();
    }
    return next;
  }

  public void countAnswered(int count) {
    unanswered.addAndGet(-count);
  }

  public synchronized List<W> takeAll() {
    List<W> all = List.copyOf(line);
    line.clear();
    return all;
  }

  /** Takes the oldest waiters, for as long as they match. */
  public synchronized List<W> takeWhile(Predicate<W> due) {
    List<W> taken = new ArrayList<>();
    while (!line.isEmpty() && due.test(line.getFirst())) {
      taken.add(line.removeFirst());
    }
    return taken;
  }

  public void failAll(Throwable cause) {
    takeAll().forEach(waiter -> waiter.fail(cause));
  }

  public void dispose() {
    synchronized (this) {
      disposed = true;
    }
    failAll(disposedError());
  }

  public synchronized boolean isDisposed() {
    return disposed;
  }

  private boolean isDueBeforeSweep(Waiter waiter) {
    return sweepNs - waiter.sendByNs() > Sweeper.SHORTEST_NS
        && sweepNs - System.nanoTime() > Sweeper.SHORTEST_NS;
  }

  private void sweepIn(long dueInNs) {
    long delayNs = Math.max(Sweeper.SHORTEST_NS, Math.min(Sweeper.LONGEST_NS, dueInNs));
    long atNs = System.nanoTime() + delayNs;
    sweeping = true;
    sweepNs = atNs;
    LibrarySchedulers.PARALLEL.schedule(() -> sweep(atNs), delayNs, NANOSECONDS);
  }

  /** Also drops the waiters that were cancelled, and lets the timer rest if none is left. */
  private void sweep(long atNs) {
    List<W> late = new ArrayList<>();
    synchronized (this) {
      if (atNs != sweepNs) {
        return;
      }
      long nowNs = System.nanoTime();
      long nextDueNs = Long.MAX_VALUE;
      for (int i = line.size(); i > 0; i--) {
        W waiter = line.removeFirst();
        long dueInNs = waiter.sendByNs() - nowNs;
        if (dueInNs <= 0) {
          late.add(waiter);
        } else if (!waiter.isOver()) {
          line.addLast(waiter);
          nextDueNs = Math.min(nextDueNs, dueInNs);
        }
      }
      sweeping = false;
      if (!line.isEmpty()) {
        sweepIn(nextDueNs);
      }
    }
    if (!late.isEmpty()) {
      String why = whyWaiting.get();
      late.forEach(waiter -> waiter.timeOutUnsent(why));
    }
  }
}
