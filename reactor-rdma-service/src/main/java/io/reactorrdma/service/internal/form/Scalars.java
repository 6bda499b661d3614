package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The words of text, bytes, numbers, booleans and enums, which RESP has types for. */
public final class Scalars {
  private static final Word TEXT =
      Word.of(
          Shape.of(String.class),
          (text, typed) -> Utf8.encode(text.toString()),
          (word, decoding) -> Utf8.decode(word));

  private static final int MAX_NAME_BYTES = 1024;
  private static final Map<Class<?>, Word> ALL = new HashMap<>();

  static {
    ALL.put(String.class, TEXT);
    ALL.put(CharSequence.class, TEXT);
    ALL.put(
        byte[].class,
        Word.of(
            Shape.of(byte[].class), (bytes, typed) -> (byte[]) bytes, (word, decoding) -> word));
    addInteger(Long.class, whole -> whole);
    addInteger(Integer.class, whole -> (int) whole);
    addInteger(Short.class, whole -> (short) whole);
    add(
        Double.class,
        (word, decoding) -> NumberParser.toReal(word, Double::valueOf, decoding.typed),
        RespValue.Real::new,
        RespValue::asDouble);
    add(
        Float.class,
        (word, decoding) -> NumberParser.toReal(word, Float::valueOf, decoding.typed),
        Scalars::real,
        reply -> (float) reply.asDouble());
    add(
        BigInteger.class,
        (word, decoding) -> NumberParser.toBigInteger(word),
        value -> new RespValue.BigNumber(value.toString()),
        reply -> new BigInteger(reply.asString()));
    add(
        BigDecimal.class,
        (word, decoding) -> NumberParser.toBigDecimal(word),
        value -> RespValue.bulk(value.toString()),
        reply -> new BigDecimal(reply.asString()));
    add(
        Boolean.class,
        (word, decoding) -> truth(word),
        RespValue.Bool::new,
        reply -> reply.asLong() != 0);
  }

  private Scalars() {}

  /** Tells whether the values of a class can be written as scalars. */
  public static boolean isScalar(Class<?> type) {
    return ALL.containsKey(type)
        || Enum.class.isAssignableFrom(type)
        || CharSequence.class.isAssignableFrom(type);
  }

  /** Returns null if the type is no scalar. What is only written may be any enum or any text. */
  static @Nullable Word of(Type type, Use use) {
    Class<?> raw = Types.raw(type);
    if (use.reads() ? raw.isEnum() : Types.is(raw, Enum.class)) {
      return ofEnum(raw);
    }
    return !use.reads() && Types.is(raw, CharSequence.class) ? TEXT : ALL.get(raw);
  }

  private static <T> void add(
      Class<T> type,
      Form.Reader<byte[]> parser,
      Function<T, RespValue> toReply,
      Function<RespValue, T> fromReply) {
    Form form =
        Form.of(
            Shape.of(type),
            (value, typed) -> toReply.apply(type.cast(value)),
            (reply, decoding) -> fromReply.apply(reply));
    ALL.put(
        type, new Word(form, (value, typed) -> spell(type.cast(value)).getBytes(UTF_8), parser));
  }

  private static <T extends Number> void addInteger(Class<T> type, LongFunction<T> cast) {
    add(
        type,
        (word, decoding) -> NumberParser.narrow(NumberParser.toLong(word), cast),
        value -> RespValue.integer(value.longValue()),
        reply -> NumberParser.narrow(reply.asLong(), cast));
  }

  private static String spell(Object value) {
    return value instanceof Double || (value instanceof Float real && !Float.isFinite(real))
        ? Numbers.format(((Number) value).doubleValue())
        : value.toString();
  }

  /** By way of its text, so that 0.1f is not 0.10000000149011612, unless that rounds it twice. */
  private static RespValue real(Float value) {
    double shortest = Double.parseDouble(value.toString());
    return new RespValue.Real(value.equals((float) shortest) ? shortest : value.doubleValue());
  }

  private static Boolean truth(byte[] word) {
    boolean truth = Text.equalsIgnoreCase(word, "true") || Text.equalsIgnoreCase(word, "1");
    if (!truth && !Text.equalsIgnoreCase(word, "false") && !Text.equalsIgnoreCase(word, "0")) {
      throw new IllegalArgumentException("value is not true or false");
    }
    return truth;
  }

  private static Word ofEnum(Class<?> type) {
    Map<String, Object> constants = new HashMap<>();
    for (Object constant : type.isEnum() ? type.getEnumConstants() : new Object[0]) {
      constants.put(((Enum<?>) constant).name(), constant);
    }
    return Word.of(
        Shape.of(type),
        (constant, typed) -> ((Enum<?>) constant).name().getBytes(UTF_8),
        (word, decoding) -> constant(constants, word, decoding.typed));
  }

  /** A stock client may use any case, unless that leaves a choice, as between mB and MB. */
  private static @Nullable Object constant(
      Map<String, Object> constants, byte[] word, boolean typed) {
    String name = new String(word, 0, Math.min(word.length, MAX_NAME_BYTES), UTF_8);
    Object exact = constants.get(name);
    if (exact != null) {
      return exact;
    }
    List<String> alike = constants.keySet().stream().filter(name::equalsIgnoreCase).toList();
    if (typed || alike.size() != 1) {
      throw new IllegalArgumentException("it has no constant '" + Text.printable(word, 64) + "'");
    }
    return constants.get(alike.get(0));
  }
}
