package io.reactorrdma.service.internal;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.RespCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** Decides how each type travels: in RESP's own form, or through which codec. Immutable. */
public final class Codecs {
  private static final List<Class<?>> PLAIN =
      List.of(
          RespValue.class,
          CharSequence.class,
          byte[].class,
          Long.class,
          Integer.class,
          Short.class,
          Double.class,
          Float.class,
          BigInteger.class,
          BigDecimal.class,
          Boolean.class,
          Enum.class);

  private final List<RespCodec> codecs;

  /** Takes the codecs in order. */
  public Codecs(List<RespCodec> codecs) {
    this.codecs = List.copyOf(codecs);
  }

  /** Tells whether a result travels as RESP's own value, array or map, and not through a codec. */
  boolean hasRespForm(Type type) {
    return resultRank(type) < rank(type) || Types.is(type, Optional.class);
  }

  /** Tells whether a container's elements have a codec that comes before the container's own. */
  boolean prefersElements(Type container) {
    return rank(Types.elements(container).get(0)) < rank(container);
  }

  /**
   * Returns the codec of a type.
   *
   * @param refusal how the error starts if there is none, with {@code %s} for the type at fault
   */
  RespCodec of(Type type, String refusal) {
    int rank = rank(type);
    if (rank == codecs.size()) {
      throw new IllegalArgumentException(
          refusal.formatted(atFault(type).getTypeName())
              + ". Use text, bytes, a number, an enum or a type that has a codec; for records and"
              + " beans, add JsonCodec, or in Spring Boot, spring-boot-starter-jackson");
    }
    return codecs.get(rank);
  }

  private Type atFault(Type refused) {
    return Types.elements(refused).stream()
        .filter(element -> resultRank(element) == codecs.size())
        .findFirst()
        .map(this::atFault)
        .orElse(refused);
  }

  static byte[] encode(RespCodec codec, Object value, Type type) {
    try {
      return codec.encode(value, type);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "Cannot write a " + Types.name(type) + ": " + e.getMessage(), e);
    }
  }

  /** Returns -1 for RESP's own forms, or else the place of the codec that the values need. */
  private int resultRank(Type type) {
    if (Types.raw(type) == Object.class || PLAIN.stream().anyMatch(kind -> Types.is(type, kind))) {
      return -1;
    }
    int own = rank(type);
    return Math.min(
        own, Types.elements(type).stream().mapToInt(this::resultRank).max().orElse(own));
  }

  private int rank(Type type) {
    int rank = 0;
    while (rank < codecs.size() && !codecs.get(rank).supports(type)) {
      rank++;
    }
    return rank;
  }
}
