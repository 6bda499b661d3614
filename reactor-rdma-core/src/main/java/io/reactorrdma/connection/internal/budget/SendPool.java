package io.reactorrdma.connection.internal.budget;

import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.Counters;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Segments of registered memory that connections borrow, one at a time each, to stage their writes.
 * Those that find none are served in the order in which they asked. Owned by the loop.
 */
public final class SendPool {
  public static final int SEGMENT = 32 * 1024;

  private final ArrayDeque<Integer> free = new ArrayDeque<>();

  /** At most one entry for each connection. */
  private final Set<IntConsumer> waiting = new LinkedHashSet<>();

  private final Counters counters;

  public SendPool(int start, int bytes, Counters counters) {
    this.counters = counters;
    for (int at = 0; at + SEGMENT <= bytes; at += SEGMENT) {
      free.add(start + at);
    }
  }

  /** Returns a segment, as its offset; or null, and then {@code onTurn} is given one later. */
  public @Nullable Integer borrow(IntConsumer onTurn) {
    Integer segment = free.pollLast();
    if (segment == null && waiting.add(onTurn)) {
      counters.mine().add(Count.POOL_WAITS, 1);
    }
    return segment;
  }

  public void giveBack(Integer segment) {
    if (waiting.isEmpty()) {
      free.add(segment);
      return;
    }
    Iterator<IntConsumer> first = waiting.iterator();
    IntConsumer next = first.next();
    first.remove();
    next.accept(segment);
  }

  public void stopWaiting(IntConsumer onTurn) {
    waiting.remove(onTurn);
  }

  public boolean isContended() {
    return !waiting.isEmpty();
  }
}
