package io.reactorrdma.internal.counters;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceEvent;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Running totals, for metrics and benchmarks. Each thread adds to a {@link Tally} of its own, so
 * counting costs one plain addition; a reader, on any thread, sums them.
 *
 * <p>A provider's are in its {@link ResourceTracker}, which also knows the open handles and pinned
 * bytes.
 */
@SuppressWarnings("EnumOrdinal") // The ordinals are indexes, and never leave this class.
public final class Counters {
  /** The counts of the event loops, which serve all providers at once. */
  public static final Counters LOOPS = new Counters();

  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);
  private static final int STATUSES = Count.values().length;
  private static final int EVENTS = STATUSES + CompletionStatus.values().length;
  private static final int CELLS = EVENTS + DeviceEvent.Type.values().length;

  /** As many as there have been counting threads alive at once. */
  private final Queue<Tally> tallies = new ConcurrentLinkedQueue<>();

  /** Weak, so that a thread that outlives the application does not keep its classes loaded. */
  private final ThreadLocal<WeakReference<Tally>> ofThread =
      ThreadLocal.withInitial(() -> new WeakReference<>(claim()));

  /** The cards' parts of the totals, by the names of the devices. */
  private final Map<String, Counters> cards = new ConcurrentHashMap<>();

  private final Queue<CardWatcher> watchers = new ConcurrentLinkedQueue<>();

  /** Hears of each card, on any thread, and perhaps twice. */
  public interface CardWatcher {
    /** Returns false to hear no more. */
    boolean onCard(String device, Counters counts);
  }

  /** One thread's share of the totals. Only that thread may use it. */
  public static final class Tally {
    private final long[] cells = new long[CELLS];
    private final AtomicReference<Thread> owner = new AtomicReference<>(Thread.currentThread());

    private Tally() {}

    public void add(Count count, long amount) {
      add(count.ordinal(), amount);
    }

    public void add(CompletionStatus status) {
      add(STATUSES + status.ordinal(), 1);
    }

    public void add(DeviceEvent.Type type) {
      add(EVENTS + type.ordinal(), 1);
    }

    private void add(int cell, long amount) {
      cells[cell] += amount;
    }
  }

  /** Returns the calling thread's tally. */
  public Tally mine() {
    return requireNonNull(ofThread.get().get());
  }

  /** Returns the counts of one card. They are part of these totals, so a caller adds only once. */
  public Counters ofCard(String device) {
    Counters known = cards.get(device);
    if (known != null) {
      return known;
    }
    Counters added = cards.computeIfAbsent(device, name -> new Counters());
    watchers.removeIf(watcher -> !watcher.onCard(device, added));
    return added;
  }

  /** Tells of the cards that have been used, and of each further one when it is first used. */
  public void watchCards(CardWatcher watcher) {
    watchers.add(watcher);
    cards.forEach(watcher::onCard);
  }

  private Tally claim() {
    for (Tally tally : tallies) {
      Thread owner = requireNonNull(tally.owner.get());
      if (!owner.isAlive() && tally.owner.compareAndSet(owner, Thread.currentThread())) {
        return tally;
      }
    }
    Tally tally = new Tally();
    tallies.add(tally);
    return tally;
  }

  public long total(Count count) {
    return sum(count.ordinal());
  }

  /** Returns how many completions have had this status. */
  public long total(CompletionStatus status) {
    return sum(STATUSES + status.ordinal());
  }

  /** Returns how many device events have had this type. */
  public long total(DeviceEvent.Type type) {
    return sum(EVENTS + type.ordinal());
  }

  private long sum(int cell) {
    long sum = 0;
    for (Tally tally : tallies) {
      sum += (long) CELL.getOpaque(tally.cells, cell);
    }
    for (Counters card : cards.values()) {
      sum += card.sum(cell);
    }
    return sum;
  }
}
