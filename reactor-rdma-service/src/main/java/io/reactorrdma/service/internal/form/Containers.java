package io.reactorrdma.service.internal.form;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * What holds for arrays, Optionals, collections and maps, in RESP and in JSON alike. Each check
 * throws an {@link IllegalArgumentException} with advice.
 */
public final class Containers {
  static final String ADVICE = "Declare a List, a Set or a Map";

  private Containers() {}

  /** Returns the elements of an array, an Optional or an Iterable. */
  public static Iterable<?> elements(Object container) {
    if (container instanceof Iterable<?> elements) {
      return elements;
    } else if (container instanceof Optional<?> optional) {
      return optional.isEmpty() ? List.of() : List.of(optional.get());
    }
    List<@Nullable Object> elements = new ArrayList<>(Array.getLength(container));
    for (int i = 0; i < Array.getLength(container); i++) {
      elements.add(Array.get(container, i));
    }
    return elements;
  }

  public static Object toArray(Class<?> arrayType, List<?> elements) {
    Object array = Array.newInstance(arrayType.getComponentType(), elements.size());
    for (int i = 0; i < elements.size(); i++) {
      Array.set(array, i, elements.get(i));
    }
    return array;
  }

  /** Tells whether the receiver of a type sorts what it is sent. */
  public static boolean isSorted(Class<?> type) {
    return SortedSet.class.isAssignableFrom(type)
        || SortedMap.class.isAssignableFrom(type)
        || PriorityQueue.class.isAssignableFrom(type);
  }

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
          "a comparator cannot travel. " + ADVICE + ", which keeps its order");
    }
  }

  /** Refuses a container that could not arrive equal, given the class of its elements or keys. */
  public static void requireCanHold(Class<?> container, Class<?> element, Use use) {
    if (use != Use.BOTH) {
      return;
    }
    if (Types.isOptional(container) && Types.isOptional(element)) {
      throw new IllegalArgumentException(
          "An Optional in an Optional has two ways to be empty, and only one can travel. Use one"
              + " Optional, or a record");
    } else if (isSorted(container)
        && element != Object.class
        && !Types.is(element, Comparable.class)) {
      throw new IllegalArgumentException(
          "A %s of %s needs a comparator, which cannot travel. %s"
              .formatted(container.getSimpleName(), element.getTypeName(), ADVICE));
    }
  }
}
