package io.reactorrdma.service.internal.form;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.RespCodec;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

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
  private static final int RESP = -1;

  private final List<RespCodec> codecs;

  /** Takes the codecs in order. */
  public Forms(List<RespCodec> codecs) {
    this.codecs = List.copyOf(codecs);
  }

  /** Returns the form of an argument. */
  public Word word(Type type, Use use) {
    Word plain = plain(type, use);
    if (plain != null) {
      return plain;
    }
    int rank = codecRank(type);
    if (rank == codecs.size()) {
      throw refusal(type);
    }
    return codecs.get(rank) instanceof FormCodec examining
        ? examining.formOf(type, use)
        : new CodecForm(codecs.get(rank), type);
  }

  /** Tells whether a last list or array takes one word for each element. */
  public boolean takesWords(Type list) {
    Type element = Types.elements(list).get(0);
    return plain(element, Use.BOTH) != null || codecRank(element) < codecRank(list);
  }

  /** Returns the form of a result, or of a stream's elements. */
  public Form reply(Type type, Use use) {
    Class<?> raw = Types.raw(type);
    List<Type> elements = Types.elements(type);
    if (raw == Void.class) {
      return new VoidForm();
    } else if (Types.is(type, RespValue.class)) {
      return new RawForm(raw);
    } else if (raw == Object.class) {
      boolean coded = use.reads() || codecRank(type) < codecs.size();
      return new ObjectForm(this, coded ? word(type, use) : null);
    } else if (raw == Optional.class) {
      requireFlat(Types.raw(elements.get(0)), use);
      return new OptionalForm(reply(elements.get(0), use));
    } else if (plain(type, use) == null && !elements.isEmpty() && rank(type) < codecRank(type)) {
      return new ContainerForm(type, elements.stream().map(each -> reply(each, use)).toList(), use);
    }
    return word(type, use);
  }

  /** Refuses the content of an Optional if it can be empty too. */
  public static void requireFlat(Class<?> content, Use use) {
    if (use == Use.BOTH && content.getName().startsWith(Optional.class.getName())) {
      throw new IllegalArgumentException(
          "An Optional in an Optional has two ways to be empty, and only one can travel. Use one"
              + " Optional, or a record");
    }
  }

  private static @Nullable Word plain(Type type, Use use) {
    Class<?> raw = Types.raw(type);
    if (raw.isEnum() || (!use.reads() && Types.is(raw, Enum.class))) {
      return new EnumForm(raw);
    }
    return !use.reads() && Types.is(raw, CharSequence.class) ? Scalar.TEXT : Scalar.of(raw);
  }

  /** Returns the place of the last codec that a reply's values need, or else {@link #RESP}. */
  private int rank(Type type) {
    if (Types.raw(type) == Object.class
        || Types.is(type, RespValue.class)
        || plain(type, Use.WRITE) != null) {
      return RESP;
    }
    int own = codecRank(type);
    return Math.min(own, Types.elements(type).stream().mapToInt(this::rank).max().orElse(own));
  }

  private int codecRank(Type type) {
    int rank = 0;
    while (rank < codecs.size() && !codecs.get(rank).supports(type)) {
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
    } else if (codecs.stream().anyMatch(FormCodec.class::isInstance)) {
      advice = "is not data that JSON can carry. Use a type that is, or give it a RespCodec";
    } else {
      advice =
          "has no codec. For records, beans, times and collections, add JsonCodec, or in Spring"
              + " Boot, spring-boot-starter-jackson";
    }
    return new IllegalArgumentException("A " + type.getTypeName() + " " + advice);
  }
}
