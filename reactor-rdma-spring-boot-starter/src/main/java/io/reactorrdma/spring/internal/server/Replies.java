package io.reactorrdma.spring.internal.server;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns what a method returns into a reply. */
final class Replies {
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

  private Replies() {}

  static boolean isDeferred(ResolvableType type) {
    return is(type, Publisher.class) || is(type, CompletionStage.class);
  }

  /** Returns the conversion for a type that is not deferred, or throws if there is none. */
  static Function<@Nullable Object, RespValue> immediate(ResolvableType type) {
    if (is(type, Void.class)) {
      return nothing -> RespValue.ok();
    }
    check(type);
    return Replies::of;
  }

  /** Returns the conversion for any type, or throws if there is none. */
  static Function<@Nullable Object, Mono<RespValue>> deferred(
      ResolvableType type, int maxElements) {
    if (!isDeferred(type)) {
      return immediate(type).andThen(Mono::just);
    }
    boolean stage = is(type, CompletionStage.class);
    ResolvableType element = type.as(stage ? CompletionStage.class : Publisher.class).getGeneric(0);
    Function<@Nullable Object, RespValue> one = immediate(element);
    boolean single = stage || is(type, Mono.class) || is(element, Void.class);
    return result -> {
      Publisher<?> values =
          result instanceof CompletionStage<?> later
              ? Mono.fromCompletionStage(later)
              : (Publisher<?>)
                  requireNonNull(result, () -> "Return an empty " + type + ", not null");
      return single
          ? Mono.from(values).map(one).defaultIfEmpty(one.apply(null))
          : collect(Flux.from(values).map(one), maxElements);
    };
  }

  private static Mono<RespValue> collect(Flux<RespValue> elements, int maxElements) {
    return elements
        .take(maxElements + 1L)
        .collectList()
        .map(
            all -> {
              if (all.size() > maxElements) {
                throw new RespException(
                    "ERR the reply has more than %d elements; raise reactor.rdma.server.max-reply-elements"
                        .formatted(maxElements));
              }
              return RespValue.array(all);
            });
  }

  private static void check(ResolvableType type) {
    if (type.toClass() == Object.class || PLAIN.stream().anyMatch(plain -> is(type, plain))) {
      return;
    } else if (type.isArray()) {
      check(type.getComponentType());
    } else if (is(type, Optional.class)) {
      check(type.getGeneric(0));
    } else if (is(type, Collection.class)) {
      check(type.asCollection().getGeneric(0));
    } else if (is(type, Map.class)) {
      check(type.asMap().getGeneric(0));
      check(type.asMap().getGeneric(1));
    } else {
      throw refusal(type);
    }
  }

  private static RespValue of(@Nullable Object value) {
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

  private static RespValue ofContainer(Object value) {
    if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    } else if (value instanceof Collection<?> elements) {
      return RespValue.array(elements.stream().map(Replies::of).toList());
    } else if (value instanceof Map<?, ?> map) {
      return new RespValue.MapValue(
          map.entrySet().stream().map(e -> Map.entry(of(e.getKey()), of(e.getValue()))).toList());
    } else if (value.getClass().isArray()) {
      return ofContainer(Arrays.asList(ObjectUtils.toObjectArray(value)));
    }
    throw refusal(value.getClass().getName());
  }

  private static IllegalArgumentException refusal(Object type) {
    return new IllegalArgumentException(
        "A %s cannot become a reply. Return text, bytes, a number or a RespValue, or a Mono, Flux, Collection or Map of them"
            .formatted(type));
  }

  private static boolean is(ResolvableType type, Class<?> expected) {
    Class<?> raw = type.toClass();
    return ClassUtils.isAssignable(expected, raw == void.class ? Void.class : raw);
  }
}
