package io.reactorrdma.service.internal;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.RespCodec;
import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns what a method returns into a reply. Immutable. */
public final class Replies {
  private final Codecs codecs;

  public Replies(Codecs codecs) {
    this.codecs = codecs;
  }

  /** Returns the conversion for a type, or throws if there is none. */
  Function<@Nullable Object, RespValue> writerOf(Type type) {
    if (Types.is(type, Void.class)) {
      return nothing -> RespValue.ok();
    } else if (Types.is(type, Optional.class)) {
      Function<@Nullable Object, RespValue> content = writerOf(Types.elements(type).get(0));
      return value -> content.apply(value == null ? null : ((Optional<?>) value).orElse(null));
    } else if (codecs.hasRespForm(type)) {
      return this::of;
    }
    RespCodec codec = codecOf(type);
    return value -> RespValue.bulk(value == null ? null : Codecs.encode(codec, value, type));
  }

  /** Returns the reply for a value whose type is known only now. */
  public RespValue of(@Nullable Object value) {
    if (value == null) {
      return RespValue.nil();
    } else if (value instanceof RespValue reply) {
      return reply;
    } else if (value instanceof byte[] bytes) {
      return RespValue.bulk(bytes);
    } else if (value instanceof CharSequence || value instanceof BigDecimal) {
      return RespValue.bulk(value.toString());
    } else if (value instanceof Long || value instanceof Integer || value instanceof Short) {
      return RespValue.integer(((Number) value).longValue());
    } else if (value instanceof Double || value instanceof Float) {
      // By way of its text, so that 0.1f is not 0.10000000149011612.
      return new RespValue.Real(
          value instanceof Double real ? real : Double.parseDouble(value.toString()));
    } else if (value instanceof BigInteger) {
      return new RespValue.BigNumber(value.toString());
    } else if (value instanceof Boolean truth) {
      return new RespValue.Bool(truth);
    } else if (value instanceof Enum<?> constant) {
      return RespValue.bulk(constant.name());
    }
    return ofContainer(value);
  }

  private RespValue ofContainer(Object value) {
    if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    } else if (value instanceof Collection<?> elements) {
      return RespValue.array(elements.stream().map(this::of).toList());
    } else if (value instanceof Map<?, ?> map) {
      return new RespValue.MapValue(
          map.entrySet().stream().map(e -> Map.entry(of(e.getKey()), of(e.getValue()))).toList());
    } else if (value.getClass().isArray()) {
      return RespValue.array(
          IntStream.range(0, Array.getLength(value))
              .mapToObj(i -> of(Array.get(value, i)))
              .toList());
    }
    return encoded(value);
  }

  private RespValue encoded(Object value) {
    return RespValue.bulk(Codecs.encode(codecOf(value.getClass()), value, value.getClass()));
  }

  private RespCodec codecOf(Type type) {
    return codecs.of(type, "A %s cannot become a reply");
  }
}
