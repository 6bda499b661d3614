package io.reactorrdma.server.cache.internal.commands;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.reactorrdma.internal.Numbers;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.cache.internal.storage.Records;
import io.reactorrdma.server.cache.internal.storage.Slots;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The sums behind the INCR commands. Floats are rounded as the 80-bit ones of Valkey on x86-64 are,
 * so the digits agree with it: with doubles, 0.1 plus 0.2 would not be 0.3.
 */
final class Arithmetic {
  static final String NOT_AN_INTEGER = RespException.notAnInteger().getMessage();
  static final String NOT_A_FLOAT = RespException.notAFloat().getMessage();

  private static final byte[] ZERO = {'0'};
  private static final int MANTISSA_BITS = 64;
  private static final int MAX_FLOAT_BYTES = 5 * 1024;
  private static final int MIN_DECIMAL_EXPONENT = -4951;
  private static final BigDecimal TOO_LARGE = new BigDecimal(BigInteger.ONE.shiftLeft(16384));
  private static final BigDecimal TWO = BigDecimal.valueOf(2);
  private static final Pattern INFINITY = Pattern.compile("(?i)[+-]?inf(inity)?");

  private Arithmetic() {}

  /** Returns a stored value as text: 0 for {@code NONE}, and cut short if too long for a number. */
  static byte[] textOf(Records records, int record) {
    return record == Slots.NONE
        ? ZERO
        : records.read(record, 0, new byte[Math.min(records.valueLength(record), MAX_FLOAT_BYTES)]);
  }

  /** Adds to the integer in a text, or fails with {@code error} if the text is not one. */
  static long add(byte[] text, long amount, String error) {
    try {
      return Math.addExact(Numbers.parseLong(text), amount);
    } catch (NumberFormatException e) {
      throw new RespException(error);
    } catch (ArithmeticException e) {
      throw new RespException("ERR increment or decrement would overflow");
    }
  }

  /** Returns the number, or null for an infinity. */
  static @Nullable BigDecimal parseFloat(byte[] bytes, String error) {
    String text = bytes.length < MAX_FLOAT_BYTES ? new String(bytes, ISO_8859_1) : "";
    if (INFINITY.matcher(text).matches()) {
      return null;
    }
    BigDecimal value;
    try {
      value = new BigDecimal(text);
    } catch (NumberFormatException e) {
      throw new RespException(error);
    }
    if (value.signum() == 0) {
      return BigDecimal.ZERO;
    } else if ((long) value.precision() - value.scale() <= MIN_DECIMAL_EXPONENT
        || value.abs().compareTo(TOO_LARGE) >= 0) {
      throw new RespException(error);
    }
    return round(value);
  }

  /** Returns the text of a sum. */
  static byte[] add(@Nullable BigDecimal a, @Nullable BigDecimal b) {
    BigDecimal sum = a == null || b == null ? TOO_LARGE : round(a.add(b));
    if (sum.abs().compareTo(TOO_LARGE) >= 0) {
      throw new RespException("ERR increment would produce NaN or Infinity");
    }
    String text = sum.setScale(17, RoundingMode.HALF_EVEN).toPlainString();
    int end = text.length();
    while (text.charAt(end - 1) == '0') {
      end--;
    }
    return text.substring(0, text.charAt(end - 1) == '.' ? end - 1 : end).getBytes(ISO_8859_1);
  }

  private static BigDecimal round(BigDecimal value) {
    if (value.signum() == 0) {
      return BigDecimal.ZERO;
    }
    // Scale to rather more bits than are wanted, to learn exactly how many there are.
    int guess = 2 * MANTISSA_BITS - (int) ((value.precision() - value.scale()) * 3.3219281);
    int shift = guess + MANTISSA_BITS - shift(value, guess).abs().toBigInteger().bitLength();
    return shift(shift(value, shift).setScale(0, RoundingMode.HALF_EVEN), -shift);
  }

  /** Multiplies by a power of two, exactly. */
  private static BigDecimal shift(BigDecimal value, int bits) {
    return value.multiply(bits >= 0 ? TWO.pow(bits) : new BigDecimal("0.5").pow(-bits));
  }
}
