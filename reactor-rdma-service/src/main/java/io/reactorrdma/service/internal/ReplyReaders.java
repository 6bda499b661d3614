package io.reactorrdma.service.internal;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.RespCodec;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns a reply back into the value that {@link Replies} made it from. Immutable. */
final class ReplyReaders {
  /** Reads one type. It throws if the reply has another. */
  interface Reader {
    @Nullable Object read(RespValue reply) throws IOException;
  }

  private static final String REFUSAL = "A reply cannot become a %s";

  private static final Map<Class<?>, Reader> PLAIN =
      Map.ofEntries(
          Map.entry(Void.class, reply -> null),
          Map.entry(Object.class, ReplyReaders::untyped),
          Map.entry(String.class, RespValue::asString),
          Map.entry(CharSequence.class, RespValue::asString),
          Map.entry(byte[].class, RespValue::asBytes),
          Map.entry(Long.class, RespValue::asLong),
          Map.entry(Integer.class, reply -> Math.toIntExact(reply.asLong())),
          Map.entry(Short.class, reply -> BigInteger.valueOf(reply.asLong()).shortValueExact()),
          Map.entry(Double.class, RespValue::asDouble),
          Map.entry(Float.class, reply -> (float) reply.asDouble()),
          Map.entry(BigInteger.class, reply -> new BigInteger(reply.asString())),
          Map.entry(BigDecimal.class, reply -> new BigDecimal(reply.asString())),
          Map.entry(Boolean.class, reply -> reply.asLong() != 0));

  private static final List<Supplier<Collection<@Nullable Object>>> COLLECTIONS =
      List.of(ArrayList::new, LinkedHashSet::new, TreeSet::new, ArrayDeque::new);
  private static final List<Supplier<Map<@Nullable Object, @Nullable Object>>> MAPS =
      List.of(LinkedHashMap::new, TreeMap::new);

  private final Codecs codecs;

  ReplyReaders(Codecs codecs) {
    this.codecs = codecs;
  }

  /** Returns the reader of a type, or throws an {@link IllegalArgumentException} if it has none. */
  Reader of(Type type) {
    if (Types.is(type, RespValue.class)) {
      return Types.raw(type)::cast;
    } else if (Types.is(type, Optional.class)) {
      Reader content = of(Types.elements(type).get(0));
      return reply -> Optional.ofNullable(content.read(reply));
    }
    Reader present = ofPresent(type);
    return reply -> reply.isNil() ? null : present.read(reply);
  }

  private Reader ofPresent(Type type) {
    Class<?> raw = Types.raw(type);
    Reader plain = PLAIN.get(raw);
    List<Type> elements = Types.elements(type);
    if (plain != null) {
      return plain;
    } else if (raw.isEnum()) {
      return reply -> constant(raw, reply.asString());
    } else if (!codecs.hasRespForm(type)) {
      RespCodec codec = codecs.of(type, REFUSAL);
      return reply -> codec.decode(reply.asBytes(), type);
    } else if (raw.isArray()) {
      return array(GenericTypeReflector.erase(elements.get(0)), of(elements.get(0)));
    } else if (Types.is(type, Map.class)) {
      return map(fitting(MAPS, type), of(elements.get(0)), of(elements.get(1)));
    }
    Supplier<Collection<@Nullable Object>> empty = fitting(COLLECTIONS, type);
    Reader element = of(elements.get(0));
    return reply -> {
      Collection<@Nullable Object> all = empty.get();
      for (RespValue each : reply.asList()) {
        all.add(element.read(each));
      }
      return all;
    };
  }

  private static Reader array(Class<?> component, Reader element) {
    return reply -> {
      List<RespValue> all = reply.asList();
      Object array = Array.newInstance(component, all.size());
      for (int i = 0; i < all.size(); i++) {
        Array.set(array, i, element.read(all.get(i)));
      }
      return array;
    };
  }

  private static Reader map(
      Supplier<Map<@Nullable Object, @Nullable Object>> empty, Reader key, Reader value) {
    return reply -> {
      Map<@Nullable Object, @Nullable Object> map = empty.get();
      List<RespValue> flat = reply.asList();
      for (int i = 0; i < flat.size(); i += 2) {
        map.put(key.read(flat.get(i)), value.read(flat.get(i + 1)));
      }
      return map;
    };
  }

  private static <T> Supplier<T> fitting(List<Supplier<T>> kinds, Type type) {
    return kinds.stream()
        .filter(kind -> Types.raw(type).isInstance(kind.get()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    REFUSAL.formatted(type.getTypeName()) + ". Use String, List, Set or Map"));
  }

  private static Object constant(Class<?> type, String name) throws IOException {
    return Arrays.stream(type.getEnumConstants())
        .filter(constant -> ((Enum<?>) constant).name().equals(name))
        .findAny()
        .orElseThrow(() -> new IOException("it has no constant " + name));
  }

  /** With no type to go by, a reply becomes the nearest of Java's own values. */
  private static @Nullable Object untyped(RespValue reply) throws IOException {
    RespValue plain = reply.plain();
    if (plain instanceof RespValue.Int) {
      return plain.asLong();
    } else if (plain instanceof RespValue.Real) {
      return plain.asDouble();
    } else if (plain instanceof RespValue.Bool truth) {
      return truth.value();
    } else if (plain instanceof RespValue.MapValue) {
      return map(LinkedHashMap::new, ReplyReaders::untyped, ReplyReaders::untyped).read(plain);
    } else if (plain instanceof RespValue.Array || plain instanceof RespValue.SetValue) {
      Object[] all = (Object[]) array(Object.class, ReplyReaders::untyped).read(plain);
      return all == null ? null : Arrays.asList(all);
    }
    return plain.isNil() ? null : plain.asString();
  }
}
