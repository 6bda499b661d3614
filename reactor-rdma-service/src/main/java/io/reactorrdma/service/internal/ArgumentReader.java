package io.reactorrdma.service.internal;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Converts a command's words to one Java type. */
@FunctionalInterface
interface ArgumentReader {
  /** Returns the value that starts at a word, or throws the {@link RespException} to reply with. */
  Object read(Request request, int word);

  /** Returns the reader of one word, or null if the type needs a codec. */
  static @Nullable ArgumentReader of(Type declared) {
    Class<?> type = Types.raw(declared);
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
    return type == Boolean.class ? ArgumentReader::truth : null;
  }

  private static Object truth(Request request, int word) {
    boolean truth = request.is(word, "true") || request.is(word, "1");
    if (!truth && !request.is(word, "false") && !request.is(word, "0")) {
      throw new RespException("ERR value is not true or false");
    }
    return truth;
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
