package io.reactorrdma.internal;

import java.util.Locale;
import java.util.regex.Pattern;

/** Numbers as RESP spells them. */
public final class Numbers {
  private static final Pattern INTEGER = Pattern.compile("[+-]?+[0-9]++");
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?+(?:[0-9]++(?:\\.[0-9]*+)?+|\\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+");

  private Numbers() {}

  /** Parses a whole array, as {@link #parseLong(byte[], int, int)} parses a part. */
  public static long parseLong(byte[] text) {
    return parseLong(text, 0, text.length);
  }

  /** Parses as strictly as Valkey does: no plus sign, space, leading zero or {@code -0}. */
  public static long parseLong(byte[] text, int from, int to) {
    if (to - from == 1 && text[from] == '0') {
      return 0;
    }
    boolean negative = from < to && text[from] == '-';
    int first = negative ? from + 1 : from;
    if (first == to || text[first] == '0' || to - first > 19) {
      throw new NumberFormatException();
    }
    // Nineteen digits always fit in 64 unsigned bits, so one check at the end finds overflow.
    long magnitude = 0;
    for (int i = first; i < to; i++) {
      int digit = text[i] - '0';
      if (digit < 0 || digit > 9) {
        throw new NumberFormatException();
      }
      magnitude = magnitude * 10 + digit;
    }
    if (magnitude < 0 && !(negative && magnitude == Long.MIN_VALUE)) {
      throw new NumberFormatException();
    }
    return negative ? -magnitude : magnitude;
  }

  /** Tells whether the text is an optional sign and then any number of digits. */
  public static boolean isInteger(String text) {
    return INTEGER.matcher(text).matches();
  }

  /** Tells whether the text is a decimal number, with an optional fraction and exponent. */
  public static boolean isDecimal(String text) {
    return DECIMAL.matcher(text).matches();
  }

  /** Parses a decimal number, {@code inf} or {@code nan}, or throws NumberFormatException. */
  public static double parseDouble(String text) {
    if (isDecimal(text)) {
      return Double.parseDouble(text);
    }
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "inf", "+inf" -> Double.POSITIVE_INFINITY;
      case "-inf" -> Double.NEGATIVE_INFINITY;
      case "nan", "-nan" -> Double.NaN;
      default -> throw new NumberFormatException();
    };
  }

  /** Returns text that parses back to the same double, with no fraction for a whole number. */
  public static String format(double value) {
    if (Double.isNaN(value)) {
      return "nan";
    } else if (Double.isInfinite(value)) {
      return value > 0 ? "inf" : "-inf";
    } else if (value != 0 && value == Math.rint(value) && Math.abs(value) < 1e17) {
      return Long.toString((long) value);
    }
    String text = Double.toString(value).replace('E', 'e');
    return text.endsWith(".0") ? text.substring(0, text.length() - 2) : text;
  }
}
