package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.lang.reflect.Array;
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

/** An array, a collection or a map, as RESP's own array or map. Immutable. */
final class ContainerForm extends Form {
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

  private final Class<?> type;
  private final boolean sorted;
  private final boolean holdsObjects;

  /** The class of the elements, or of a map's keys. */
  private final Class<?> first;

  /** The form of the elements, or those of a map's keys and values. */
  private final List<Form> parts;

  private final @Nullable Constructor<?> constructor;

  ContainerForm(Type declared, List<Form> parts, Use use) {
    super(
        parts.size() == 2
            ? Shape.of(Shape.MAP)
                .with(Shape.KEY, parts.get(0).shape())
                .with(Shape.ELEMENT, parts.get(1).shape())
            : Shape.of(Types.is(declared, Set.class) ? Shape.SET : Shape.LIST)
                .with(Shape.ELEMENT, parts.get(0).shape()));
    this.type = Types.raw(declared);
    this.sorted = isSorted(type);
    this.first = Types.raw(Types.elements(declared).get(0));
    this.parts = parts;
    this.holdsObjects = shape().kinds().containsValue(Object.class.getSimpleName());
    this.constructor = constructorOf(type);
    boolean ofEnum = (type == EnumSet.class || type == EnumMap.class) && first.isEnum();
    requireSortable(type, first, use);
    if (use.reads() && constructor == null && !ofEnum && !type.isArray()) {
      throw new IllegalArgumentException(
          "A caller cannot make a " + declared.getTypeName() + ". Declare a List, a Set or a Map");
    }
  }

  /** Only the JDK's classes will do, since another may have more state than its elements. */
  private static @Nullable Constructor<?> constructorOf(Class<?> type) {
    Class<?> made =
        Modifier.isAbstract(type.getModifiers())
            ? USUAL.stream().filter(type::isAssignableFrom).findFirst().orElse(type)
            : type;
    try {
      return Types.isJdks(made) ? made.getConstructor() : null;
    } catch (NoSuchMethodException e) {
      return null;
    }
  }

  @Override
  public long heapBytes(RespValue reply, boolean alone) {
    long bytes = 0;
    if (holdsObjects && !reply.isNil() && !OptionalForm.isNone(reply)) {
      List<RespValue> flat = reply.asList();
      for (int i = 0; i < flat.size(); i++) {
        bytes += parts.get(i % parts.size()).heapBytes(flat.get(i), false);
      }
    }
    return bytes;
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    if (typed && sorted) {
      requireNaturalOrder(value);
    }
    Form element = parts.get(0);
    if (parts.size() == 2) {
      List<Map.Entry<RespValue, RespValue>> entries = new ArrayList<>();
      ((Map<?, ?>) value)
          .forEach(
              (key, content) ->
                  entries.add(
                      Map.entry(
                          element.toReply(key, typed), parts.get(1).toReply(content, typed))));
      return new RespValue.MapValue(entries);
    }
    List<RespValue> replies = new ArrayList<>();
    if (value instanceof Collection<?> elements) {
      elements.forEach(each -> replies.add(element.toReply(each, typed)));
    } else {
      for (int i = 0; i < Array.getLength(value); i++) {
        replies.add(element.toReply(Array.get(value, i), typed));
      }
    }
    return new RespValue.Array(replies);
  }

  @Override
  @SuppressWarnings("unchecked") // The container is new, and takes any element.
  protected Object read(RespValue reply) throws IOException {
    List<RespValue> flat = reply.asList();
    Form element = parts.get(0);
    if (type.isArray()) {
      Object array = Array.newInstance(type.getComponentType(), flat.size());
      for (int i = 0; i < flat.size(); i++) {
        Array.set(array, i, element.fromReply(flat.get(i)));
      }
      return array;
    }
    Object all = create();
    for (int i = 0; i < flat.size(); i += parts.size()) {
      Object each = element.fromReply(flat.get(i));
      if (parts.size() == 2) {
        ((Map<@Nullable Object, @Nullable Object>) all)
            .put(each, parts.get(1).fromReply(flat.get(i + 1)));
      } else {
        ((Collection<@Nullable Object>) all).add(each);
      }
    }
    return all;
  }

  @SuppressWarnings("unchecked") // The constructor has seen that it is an enum.
  private <E extends Enum<E>> Object create() throws IOException {
    if (constructor == null) {
      Class<E> constants = (Class<E>) first;
      return type == EnumSet.class ? EnumSet.noneOf(constants) : new EnumMap<E, Object>(constants);
    }
    try {
      return constructor.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IOException("cannot make a " + type.getName(), e);
    }
  }
}
