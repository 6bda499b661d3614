package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Numbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.regex.Pattern;

/**
 * Reads an argument as a Java number. A number that the type cannot hold is refused with an {@link
 * IllegalArgumentException}: it never wraps around, and never becomes infinity or zero.
 */
public final class NumberParser {
  private static final String NOT_AN_INTEGER = "value is not an integer or out of range";

  /** Parsing a big number takes quadratic time, on an event loop. */
  private static final int MAX_BYTES = 1024;

  private static final Pattern NOT_ZERO = Pattern.compile("[+-]?+[0.]*+[1-9]");

  private NumberParser() {}

  static long toLong(byte[] word) {
    try {
      return Numbers.parseLong(word);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(NOT_AN_INTEGER, e);
    }
  }

  static <T extends Number> T narrow(long value, LongFunction<T> cast) {
    T narrowed = cast.apply(value);
    if (narrowed.longValue() != value) {
      throw new IllegalArgumentException(NOT_AN_INTEGER);
    }
    return narrowed;
  }

  /**
   * As in Valkey, infinity must be asked for by name, and a stock client cannot send NaN.
   *
   * @param parser the type's own, since rounding to a double first can pick the wrong float
   */
  static Number toReal(byte[] word, Function<String, Number> parser, boolean typed) {
    return parse(word, text -> real(text, parser, typed), "value is not a valid float");
  }

  public static BigInteger toBigInteger(byte[] word) {
    return parse(word, BigInteger::new, NOT_AN_INTEGER);
  }

  public static BigDecimal toBigDecimal(byte[] word) {
    return parse(word, NumberParser::decimal, "value is not a valid decimal");
  }

  private static <T> T parse(byte[] word, Function<String, T> parser, String refusal) {
    if (word.length > MAX_BYTES) {
      throw new IllegalArgumentException(refusal + ", as it has over " + MAX_BYTES + " bytes");
    }
    try {
      return parser.apply(new String(word, UTF_8));
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(refusal, e);
    }
  }

  private static Number real(String text, Function<String, Number> parser, boolean mayBeNaN) {
    // Java's own parsers also take spaces, hexadecimal and a suffix such as the f of 1f.
    boolean decimal = Numbers.isDecimal(text);
    Number number = parser.apply(decimal ? text : Double.toString(Numbers.parseDouble(text)));
    double value = number.doubleValue();
    boolean underflowed = value == 0 && NOT_ZERO.matcher(text).lookingAt();
    if (underflowed
        || (decimal && Double.isInfinite(value))
        || (Double.isNaN(value) && !mayBeNaN)) {
      throw new NumberFormatException();
    }
    return number;
  }

  /** A short text such as 1e999999999 would otherwise take gigabytes as soon as it is used. */
  private static BigDecimal decimal(String text) {
    BigDecimal value = new BigDecimal(text);
    if (Math.abs((long) value.scale()) > MAX_BYTES) {
      throw new NumberFormatException();
    }
    return value;
  }
}
