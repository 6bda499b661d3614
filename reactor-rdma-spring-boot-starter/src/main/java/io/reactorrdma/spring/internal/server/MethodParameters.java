package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.internal.Numbers;
import io.reactorrdma.server.internal.Errors;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Turns a command's words into a method's arguments. Immutable. */
final class MethodParameters {
  /** Parsing a big number takes quadratic time, on an event loop. */
  private static final int MAX_NUMBER_BYTES = 1024;

  /** Reads a value that starts at a word. */
  private interface Reader {
    Object read(Request request, int word);
  }

  private final List<Function<Request, Object>> parameters = new ArrayList<>();
  private final int leastWords;
  private final int mostWords;

  /** Throws an {@link IllegalArgumentException} if a parameter cannot be served. */
  MethodParameters(Method method, Class<?> owner, int nameWords) {
    int required = nameWords;
    int most = nameWords;
    for (int i = 0; i < method.getParameterCount(); i++) {
      ResolvableType type = ResolvableType.forMethodParameter(method, i, owner);
      Class<?> raw = type.toClass();
      int word = most;
      if (raw == Session.class) {
        parameters.add(Request::session);
      } else if (most != required) {
        throw new IllegalArgumentException(
            "An Optional, a List or varargs must be the last parameter that takes an argument");
      } else if (raw == Optional.class) {
        Reader one = reader(type.getGeneric(0));
        parameters.add(
            request ->
                word < request.size() ? Optional.of(one.read(request, word)) : Optional.empty());
        most++;
      } else if (raw == List.class || (raw.isArray() && raw != byte[].class)) {
        Reader rest = raw.isArray() ? array(type.getComponentType()) : list(type.getGeneric(0));
        parameters.add(request -> rest.read(request, word));
        most = Integer.MAX_VALUE;
      } else {
        Reader one = reader(type);
        parameters.add(request -> one.read(request, word));
        most = ++required;
      }
    }
    leastWords = required;
    mostWords = most;
  }

  /** Returns the arity as Valkey counts it. */
  int arity() {
    return leastWords == mostWords ? leastWords : -leastWords;
  }

  Object[] of(Request request) {
    if (request.size() > mostWords) {
      throw Errors.arity(request.name());
    }
    Object[] values = new Object[parameters.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = parameters.get(i).apply(request);
    }
    return values;
  }

  private static Reader list(ResolvableType element) {
    Reader one = reader(element);
    return (request, first) ->
        IntStream.range(first, request.size()).mapToObj(word -> one.read(request, word)).toList();
  }

  private static Reader array(ResolvableType element) {
    Reader one = reader(element);
    Class<?> type = element.toClass();
    return (request, first) -> {
      Object array = Array.newInstance(type, request.size() - first);
      for (int word = first; word < request.size(); word++) {
        Array.set(array, word - first, one.read(request, word));
      }
      return array;
    };
  }

  private static Reader reader(ResolvableType resolvable) {
    Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(resolvable.toClass());
    if (type == String.class) {
      return Request::string;
    } else if (type == byte[].class) {
      return Request::bytes;
    } else if (type == Long.class) {
      return Request::integer;
    } else if (type == Integer.class) {
      return narrowed(value -> (int) value);
    } else if (type == Short.class) {
      return narrowed(value -> (short) value);
    } else if (type == Double.class) {
      return parsed(MethodParameters::real, "a valid float");
    } else if (type == Float.class) {
      return parsed(text -> (float) real(text), "a valid float");
    } else if (type == BigDecimal.class) {
      return parsed(MethodParameters::decimal, "a valid decimal");
    } else if (type == BigInteger.class) {
      return parsed(BigInteger::new, "an integer or out of range");
    } else if (type.isEnum()) {
      return constant(type.getEnumConstants());
    }
    throw new IllegalArgumentException(
        "An argument cannot become a %s. Use String, byte[], a number or an enum"
            .formatted(resolvable));
  }

  private static Reader narrowed(LongFunction<Number> cast) {
    return (request, word) -> {
      long value = request.integer(word);
      Number narrow = cast.apply(value);
      if (narrow.longValue() != value) {
        throw Errors.notAnInteger();
      }
      return narrow;
    };
  }

  private static Reader parsed(Function<String, Number> parser, String expected) {
    String refusal = "ERR value is not " + expected;
    return (request, word) -> {
      if (request.bytes(word).length > MAX_NUMBER_BYTES) {
        throw new RespException(refusal);
      }
      try {
        return parser.apply(request.string(word));
      } catch (NumberFormatException e) {
        throw new RespException(refusal);
      }
    };
  }

  private static double real(String text) {
    double value = Numbers.parseDouble(text);
    if (Double.isNaN(value)) {
      throw new NumberFormatException();
    }
    return value;
  }

  /** A short text such as 1e999999999 would otherwise take gigabytes as soon as it is used. */
  private static BigDecimal decimal(String text) {
    BigDecimal value = new BigDecimal(text);
    if (Math.abs((long) value.scale()) > MAX_NUMBER_BYTES) {
      throw new NumberFormatException();
    }
    return value;
  }

  private static Reader constant(Object[] constants) {
    return (request, word) -> {
      for (Object constant : constants) {
        if (request.is(word, ((Enum<?>) constant).name())) {
          return constant;
        }
      }
      throw Errors.syntax();
    };
  }
}
