package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one declared type travel as replies. {@link Forms} chooses it, once, when the
 * application starts. Immutable.
 *
 * <p>A <b>typed</b> caller is one of our own proxies. It must get an equal value, and so is told
 * things that a stock client is spared. A value that would not arrive equal is refused with an
 * {@link IllegalArgumentException}.
 */
public abstract class Form {
  private final Shape shape;

  protected Form(Shape shape) {
    this.shape = shape;
  }

  public final Shape shape() {
    return shape;
  }

  /** Returns the reply for a value. */
  public RespValue toReply(@Nullable Object value, boolean typed) {
    return value == null ? RespValue.nil() : write(value, typed);
  }

  /** Returns the value of a reply, or throws if the reply has another type. */
  public @Nullable Object fromReply(RespValue reply) throws IOException {
    return reply.isNil() || OptionalForm.isNone(reply) ? null : read(reply);
  }

  /**
   * Returns how much of the {@link HeapBudget} a reply's value needs; 0 if about its own size.
   *
   * @param alone false for one of many parts, whose guesses would add up
   */
  public long heapBytes(RespValue reply, boolean alone) {
    return 0;
  }

  /** Reads a whole reply within the budget, or throws {@link HeapBudget.Exceeded}. */
  public final @Nullable Object fromWholeReply(RespValue reply) throws IOException {
    long held = heapBytes(reply, true);
    HeapBudget.take(held);
    try {
      return fromReply(reply);
    } finally {
      HeapBudget.release(held);
    }
  }

  protected abstract RespValue write(Object value, boolean typed);

  protected abstract @Nullable Object read(RespValue reply) throws IOException;

  /** Refuses a collection or a map whose order lies in a comparator, which is code. */
  public static void requireNaturalOrder(Object container) {
    Comparator<?> order = null;
    if (container instanceof SortedSet<?> set) {
      order = set.comparator();
    } else if (container instanceof SortedMap<?, ?> map) {
      order = map.comparator();
    } else if (container instanceof PriorityQueue<?> queue) {
      order = queue.comparator();
    }
    if (order != null && !order.equals(Comparator.naturalOrder())) {
      throw new IllegalArgumentException(
          "a comparator cannot travel. Declare a List, a Set or a Map, which keeps its order");
    }
  }

  /** Refuses a sorted container whose elements or keys have no order of their own. */
  public static void requireSortable(Class<?> container, Class<?> element, Use use) {
    if (use == Use.BOTH
        && isSorted(container)
        && element != Object.class
        && !Types.is(element, Comparable.class)) {
      throw new IllegalArgumentException(
          "A %s of %s needs a comparator, which cannot travel. Declare a List, a Set or a Map"
              .formatted(container.getSimpleName(), element.getTypeName()));
    }
  }

  /** Tells whether the receiver of a type sorts what it is sent. */
  public static boolean isSorted(Class<?> type) {
    return SortedSet.class.isAssignableFrom(type)
        || SortedMap.class.isAssignableFrom(type)
        || PriorityQueue.class.isAssignableFrom(type);
  }
}
