package io.reactorrdma.service.internal.form;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.internal.Numbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads an argument as a Java number. A number that the type cannot hold is refused with an {@link
 * IllegalArgumentException}: it never wraps around, and never becomes infinity or zero.
 */
public final class NumberParser {
  private static final String NOT_AN_INTEGER = "value is not an integer or out of range";
  private static final String NOT_A_FLOAT = "value is not a valid float";

  /** Parsing a big number takes quadratic time, on an event loop. */
  private static final int MAX_BYTES = 1024;

  /** Java's own parsers also take spaces, NaN, hexadecimal and a suffix such as the f of 1f. */
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?+([0-9]++(?:\\.[0-9]*+)?+|\\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+");

  private NumberParser() {}

  static long toLong(byte[] word) {
    try {
      return Numbers.parseLong(word);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(NOT_AN_INTEGER, e);
    }
  }

  static int toInt(long value) {
    if (value != (int) value) {
      throw new IllegalArgumentException(NOT_AN_INTEGER);
    }
    return (int) value;
  }

  static short toShort(long value) {
    if (value != (short) value) {
      throw new IllegalArgumentException(NOT_AN_INTEGER);
    }
    return (short) value;
  }

  static double toDouble(byte[] word) {
    return parse(word, text -> floatingPoint(text, Double::parseDouble), NOT_A_FLOAT);
  }

  /** Parses straight to a float, since rounding to a double first can pick the wrong neighbour. */
  static float toFloat(byte[] word) {
    return parse(word, text -> floatingPoint(text, Float::parseFloat), NOT_A_FLOAT).floatValue();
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

  /** As in Valkey, infinity must be asked for by name. */
  private static double floatingPoint(String text, ToDoubleFunction<String> parser) {
    Matcher decimal = DECIMAL.matcher(text);
    if (!decimal.matches()) {
      return switch (text.toLowerCase(Locale.ROOT)) {
        case "inf", "+inf" -> Double.POSITIVE_INFINITY;
        case "-inf" -> Double.NEGATIVE_INFINITY;
        default -> throw new NumberFormatException();
      };
    }
    double value = parser.applyAsDouble(text);
    boolean underflowed = value == 0 && decimal.group(1).chars().anyMatch(digit -> digit > '0');
    if (underflowed || Double.isInfinite(value)) {
      throw new NumberFormatException();
    }
    return value;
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
