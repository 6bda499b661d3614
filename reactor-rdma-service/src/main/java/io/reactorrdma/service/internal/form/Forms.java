package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Chooses each type's form, from the whole declared type. Immutable.
 *
 * <ol>
 *   <li>Text, bytes, numbers, booleans and enums take RESP's own forms.
 *   <li>Any other type goes to the first codec that supports it.
 *   <li>A container is taken apart, where RESP has room for its parts, if they come earlier in this
 *       order than it does. A reply has room anywhere, and a command only at its end.
 * </ol>
 *
 * <p>Each method throws an {@link IllegalArgumentException}, with advice, for a type that cannot
 * travel.
 */
public final class Forms {
  /** A codec, which examines each type that it is given before any value travels. */
  public record Codec(
      Predicate<Type> supports, BiFunction<Type, Use, Word> words, boolean isJson) {}

  private static final int RESP = -1;

  private final List<Codec> codecs;

  /** Takes the codecs in order. */
  public Forms(List<Codec> codecs) {
    this.codecs = codecs;
  }

  /** Returns the form of an argument. */
  public Word word(Type type, Use use) {
    Word scalar = Scalars.of(type, use);
    if (scalar != null) {
      return scalar;
    }
    int rank = codecRank(type);
    if (rank == codecs.size()) {
      throw refusal(type);
    }
    return codecs.get(rank).words.apply(type, use);
  }

  /** Tells whether a last list or array takes one word for each element. */
  public boolean takesWords(Type list) {
    Type element = Types.elements(list).get(0);
    return Scalars.of(element, Use.BOTH) != null || codecRank(element) < codecRank(list);
  }

  /** Returns the form of a result, or of a stream's elements. */
  public Form reply(Type type, Use use) {
    Class<?> raw = Types.raw(type);
    List<Type> elements = Types.elements(type);
    if (raw == Void.class) {
      return Form.VOID;
    } else if (Types.is(type, RespValue.class)) {
      return Form.raw(raw);
    } else if (raw == Object.class) {
      boolean coded = use.reads() || codecRank(type) < codecs.size();
      return new ObjectForm(this, coded ? word(type, use) : null).form;
    } else if (elements.isEmpty()
        || Scalars.of(type, use) != null
        || (raw != Optional.class && rank(type) >= codecRank(type))) {
      return word(type, use).form();
    }
    Containers.requireCanHold(raw, Types.raw(elements.get(0)), use);
    List<Form> parts = elements.stream().map(each -> reply(each, use)).toList();
    return raw == Optional.class ? parts.get(0).optional() : ContainerForm.of(type, parts, use);
  }

  /** Returns the place of the last codec that a reply's values need, or else {@link #RESP}. */
  private int rank(Type type) {
    if (Types.raw(type) == Object.class
        || Types.is(type, RespValue.class)
        || Scalars.isScalar(Types.raw(type))) {
      return RESP;
    }
    int own = codecRank(type);
    return Math.min(own, Types.elements(type).stream().mapToInt(this::rank).max().orElse(own));
  }

  private int codecRank(Type type) {
    int rank = 0;
    while (rank < codecs.size() && !codecs.get(rank).supports.test(type)) {
      rank++;
    }
    return rank;
  }

  private IllegalArgumentException refusal(Type type) {
    for (Type element : Types.elements(type)) {
      if (rank(element) == codecs.size()) {
        return refusal(element);
      }
    }
    Class<?> raw = Types.raw(type);
    String advice;
    if (List.of(Byte.class, Character.class, Number.class).contains(raw)) {
      advice = "could mean either text or a number. Use a String, a byte[], an int or a BigDecimal";
    } else if (codecs.stream().anyMatch(Codec::isJson)) {
      advice = "is not data that JSON can carry. Use a type that is, or give it a RespCodec";
    } else {
      advice =
          "has no codec. For records, beans, times and collections, add JsonCodec, or in Spring"
              + " Boot, spring-boot-starter-jackson";
    }
    return new IllegalArgumentException("A " + type.getTypeName() + " " + advice);
  }
}
