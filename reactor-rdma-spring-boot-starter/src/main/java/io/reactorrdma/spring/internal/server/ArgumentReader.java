package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Converts a command's words to one Java type. */
@FunctionalInterface
interface ArgumentReader {
  /** Returns the value that starts at a word, or throws the {@link RespException} to reply with. */
  Object read(Request request, int word);

  /** Returns the reader of one word, or throws if no word can become this type. */
  static ArgumentReader of(ResolvableType resolvable) {
    Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(resolvable.toClass());
    if (type == String.class) {
      return Request::string;
    } else if (type == byte[].class) {
      return Request::bytes;
    } else if (type == Long.class) {
      return Request::integer;
    } else if (type == Integer.class) {
      return (request, word) -> NumberParser.toInt(request.integer(word));
    } else if (type == Short.class) {
      return (request, word) -> NumberParser.toShort(request.integer(word));
    } else if (type == Double.class) {
      return (request, word) -> NumberParser.toDouble(request.bytes(word));
    } else if (type == Float.class) {
      return (request, word) -> NumberParser.toFloat(request.bytes(word));
    } else if (type == BigDecimal.class) {
      return (request, word) -> NumberParser.toBigDecimal(request.bytes(word));
    } else if (type == BigInteger.class) {
      return (request, word) -> NumberParser.toBigInteger(request.bytes(word));
    } else if (type.isEnum()) {
      return constant(type.getEnumConstants());
    }
    throw new IllegalArgumentException(
        "An argument cannot become a %s. Use String, byte[], an enum, or one of long, int, short, double, float, BigInteger and BigDecimal"
            .formatted(resolvable));
  }

  /** Where names differ only in case, as mB and MB do, the one that is spelled exactly wins. */
  private static ArgumentReader constant(Object[] constants) {
    return (request, word) -> {
      Object found = null;
      for (Object constant : constants) {
        String name = ((Enum<?>) constant).name();
        if (request.is(word, name) && (found == null || name.equals(request.string(word)))) {
          found = constant;
        }
      }
      if (found == null) {
        throw RespException.syntaxError();
      }
      return found;
    };
  }
}
