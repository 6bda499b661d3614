package io.reactorrdma.internal.counters;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Knows a provider's open handles and who owns them, which is how a leak shows. Thread-safe. */
public final class ResourceTracker {
  /** The kinds of handle. */
  public enum Kind {
    ID,
    DOMAIN,
    REGION,
    COMPLETION_QUEUE,
    QUEUE_PAIR,
    WINDOW,
    SHARED_RECEIVE_QUEUE
  }

  private final Map<Kind, Integer> open = new ConcurrentHashMap<>();

  private final Map<Integer, Integer> turns = new ConcurrentHashMap<>();
  private final AtomicLong pinnedBytes = new AtomicLong();
  private final Counters counters = new Counters();
  private final Owners owners = new Owners();

  /** Returns 0, 1, 2 and so on for each NUMA node, by which its connections take turns at cards. */
  public int nextTurn(int node) {
    return turns.merge(node, 0, (last, unused) -> (last + 1) & Integer.MAX_VALUE);
  }

  public Owners owners() {
    return owners;
  }

  public Counters counters() {
    return counters;
  }

  public long pinnedBytes() {
    return pinnedBytes.get();
  }

  public void addPinned(long bytes) {
    pinnedBytes.addAndGet(bytes);
  }

  public void opened(Kind kind) {
    add(kind, 1);
    if (kind == Kind.QUEUE_PAIR) {
      counters.mine().add(Count.QUEUE_PAIRS_CREATED, 1);
    }
  }

  public void closed(Kind kind) {
    add(kind, -1);
  }

  /** Returns how many are open of each kind that has any. */
  public Map<Kind, Integer> snapshot() {
    return Map.copyOf(open);
  }

  private void add(Kind kind, int change) {
    open.merge(kind, change, (count, unused) -> count + change == 0 ? null : count + change);
  }
}
