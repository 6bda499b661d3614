package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Numbers;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Text, bytes, a number or a boolean, which RESP has a type for. Immutable. */
final class Scalar<T> extends Word {
  static final Scalar<CharSequence> TEXT =
      new Scalar<>(
          String.class.getSimpleName(),
          CharSequence.class,
          Utf8::decode,
          text -> RespValue.bulk(Utf8.encode(text.toString())),
          reply -> Utf8.decode(reply.asBytes()));

  private static final Map<Class<?>, Scalar<?>> ALL =
      Map.ofEntries(
          Map.entry(String.class, TEXT),
          Map.entry(CharSequence.class, TEXT),
          entry(byte[].class, word -> word, RespValue::bulk, RespValue::asBytes),
          entry(Long.class, NumberParser::toLong, RespValue::integer, RespValue::asLong),
          entry(
              Integer.class,
              word -> NumberParser.toInt(NumberParser.toLong(word)),
              value -> RespValue.integer(value.longValue()),
              reply -> NumberParser.toInt(reply.asLong())),
          entry(
              Short.class,
              word -> NumberParser.toShort(NumberParser.toLong(word)),
              value -> RespValue.integer(value.longValue()),
              reply -> NumberParser.toShort(reply.asLong())),
          entry(Double.class, NumberParser::toDouble, RespValue.Real::new, RespValue::asDouble),
          entry(
              Float.class, NumberParser::toFloat, Scalar::real, reply -> (float) reply.asDouble()),
          entry(
              BigInteger.class,
              NumberParser::toBigInteger,
              value -> new RespValue.BigNumber(value.toString()),
              reply -> new BigInteger(reply.asString())),
          entry(
              BigDecimal.class,
              NumberParser::toBigDecimal,
              value -> RespValue.bulk(value.toString()),
              reply -> new BigDecimal(reply.asString())),
          entry(Boolean.class, Scalar::truth, RespValue.Bool::new, reply -> reply.asLong() != 0));

  private final Class<T> type;
  private final Function<byte[], T> parser;
  private final Function<T, RespValue> writer;
  private final Function<RespValue, T> reader;

  private Scalar(
      String kind,
      Class<T> type,
      Function<byte[], T> parser,
      Function<T, RespValue> writer,
      Function<RespValue, T> reader) {
    super(Shape.of(kind));
    this.type = type;
    this.parser = parser;
    this.writer = writer;
    this.reader = reader;
  }

  private static <T> Map.Entry<Class<?>, Scalar<?>> entry(
      Class<T> type,
      Function<byte[], T> parser,
      Function<T, RespValue> writer,
      Function<RespValue, T> reader) {
    return Map.entry(type, new Scalar<>(type.getSimpleName(), type, parser, writer, reader));
  }

  static @Nullable Scalar<?> of(Class<?> type) {
    return ALL.get(type);
  }

  @Override
  public byte[] toWord(Object value, boolean typed) {
    if (value instanceof Float real && Float.isFinite(real)) {
      return real.toString().getBytes(UTF_8);
    } else if (value instanceof Float || value instanceof Double) {
      return Numbers.format(((Number) value).doubleValue()).getBytes(UTF_8);
    }
    return value instanceof Boolean
        ? value.toString().getBytes(UTF_8)
        : write(value, typed).asBytes();
  }

  /** As in Valkey, a stock client cannot send NaN. */
  @Override
  public Object fromWord(byte[] word, boolean typed) {
    if (typed
        && (type == Double.class || type == Float.class)
        && Text.equalsIgnoreCase(word, "nan")) {
      return read(new RespValue.Real(Double.NaN));
    }
    return parser.apply(word);
  }

  @Override
  public boolean mayBeEmpty() {
    return type == CharSequence.class || type == byte[].class;
  }

  @Override
  protected RespValue write(Object value, boolean typed) {
    return writer.apply(type.cast(value));
  }

  @Override
  protected Object read(RespValue reply) {
    return reader.apply(reply);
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
}
