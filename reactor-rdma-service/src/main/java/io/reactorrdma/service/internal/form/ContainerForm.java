package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/** An array, a collection or a map, as RESP's own array or map. */
final class ContainerForm {
  /** Makes an empty container. */
  private interface Maker {
    Object make() throws ReflectiveOperationException;
  }

  /** What an interface becomes: the first of these that implements it. */
  private static final List<Class<?>> USUAL =
      List.of(
          ArrayList.class,
          LinkedHashSet.class,
          TreeSet.class,
          LinkedList.class,
          LinkedBlockingDeque.class,
          LinkedHashMap.class,
          TreeMap.class,
          ConcurrentHashMap.class,
          ConcurrentSkipListMap.class);

  private ContainerForm() {}

  /** Takes the form of the elements, or those of a map's keys and values. */
  static Form of(Type declared, List<Form> parts, Use use) {
    Class<?> type = Types.raw(declared);
    Maker maker = use.reads() && !type.isArray() ? makerOf(declared) : ArrayList::new;
    boolean sorted = Containers.isSorted(type);
    Shape outer =
        parts.size() == 2
            ? Shape.of(Shape.MAP).with(Shape.KEY, parts.get(0).shape())
            : Shape.of(Types.is(type, Set.class) ? Shape.SET : Shape.LIST);
    return Form.of(
        outer.with(Shape.ELEMENT, parts.get(parts.size() - 1).shape()),
        (value, typed) -> {
          if (typed && sorted) {
            Containers.requireNaturalOrder(value);
          }
          return write(value, parts, typed);
        },
        (reply, decoding) -> {
          try {
            Object all = fill(maker.make(), reply, parts, decoding);
            return type.isArray() ? Containers.toArray(type, (List<?>) all) : all;
          } catch (ReflectiveOperationException e) {
            throw new IOException("cannot make a " + type.getName(), e);
          }
        });
  }

  /** Only the JDK's classes will do, since another may have more state than its elements. */
  @SuppressWarnings("unchecked") // It is used only if it is an enum.
  private static <E extends Enum<E>> Maker makerOf(Type declared) {
    Class<?> type = Types.raw(declared);
    Class<E> first = (Class<E>) Types.raw(Types.elements(declared).get(0));
    if (first.isEnum() && (type == EnumSet.class || type == EnumMap.class)) {
      return () -> type == EnumSet.class ? EnumSet.noneOf(first) : new EnumMap<E, Object>(first);
    }
    Class<?> made =
        Modifier.isAbstract(type.getModifiers())
            ? USUAL.stream().filter(type::isAssignableFrom).findFirst().orElse(type)
            : type;
    for (Constructor<?> constructor : made.getConstructors()) {
      if (Types.isJdks(made) && constructor.getParameterCount() == 0) {
        return constructor::newInstance;
      }
    }
    throw new IllegalArgumentException(
        "A caller cannot make a " + declared.getTypeName() + ". " + Containers.ADVICE);
  }

  private static RespValue write(Object value, List<Form> parts, boolean typed) throws IOException {
    Form.Replier first = parts.get(0).replier();
    if (parts.size() == 2) {
      List<Map.Entry<RespValue, RespValue>> entries = new ArrayList<>();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        RespValue key = first.write(entry.getKey(), typed);
        entries.add(Map.entry(key, parts.get(1).replier().write(entry.getValue(), typed)));
      }
      return new RespValue.MapValue(entries);
    }
    List<RespValue> replies = new ArrayList<>();
    for (Object element : Containers.elements(value)) {
      replies.add(first.write(element, typed));
    }
    return new RespValue.Array(replies);
  }

  /** Puts a reply's elements in a new collection or, given two forms, in a new map. */
  @SuppressWarnings("unchecked") // The container is new, and takes any element.
  static Object fill(Object all, RespValue reply, List<Form> parts, Decoding decoding)
      throws IOException {
    List<RespValue> flat = reply.asList();
    for (int i = 0; i < flat.size(); i += parts.size()) {
      Object first = parts.get(0).reader().read(flat.get(i), decoding);
      if (parts.size() == 2) {
        ((Map<@Nullable Object, @Nullable Object>) all)
            .put(first, parts.get(1).reader().read(flat.get(i + 1), decoding));
      } else {
        ((Collection<@Nullable Object>) all).add(first);
      }
    }
    return all;
  }
}
