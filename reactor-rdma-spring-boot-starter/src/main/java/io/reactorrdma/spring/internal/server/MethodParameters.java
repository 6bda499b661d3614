package io.reactorrdma.spring.internal.server;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.core.ResolvableType;

/** Assigns a command's words to a method's parameters. Immutable. */
final class MethodParameters {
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
        ArgumentReader one = ArgumentReader.of(type.getGeneric(0));
        parameters.add(
            request ->
                word < request.size() ? Optional.of(one.read(request, word)) : Optional.empty());
        most++;
      } else if (raw == List.class || (raw.isArray() && raw != byte[].class)) {
        ArgumentReader rest =
            raw.isArray() ? array(type.getComponentType()) : list(type.getGeneric(0));
        parameters.add(request -> rest.read(request, word));
        most = Integer.MAX_VALUE;
      } else {
        ArgumentReader one = ArgumentReader.of(type);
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
      throw RespException.wrongNumberOfArguments(request.name());
    }
    Object[] values = new Object[parameters.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = parameters.get(i).apply(request);
    }
    return values;
  }

  private static ArgumentReader list(ResolvableType element) {
    ArgumentReader one = ArgumentReader.of(element);
    return (request, first) ->
        IntStream.range(first, request.size()).mapToObj(word -> one.read(request, word)).toList();
  }

  private static ArgumentReader array(ResolvableType element) {
    ArgumentReader one = ArgumentReader.of(element);
    Class<?> type = element.toClass();
    return (request, first) -> {
      Object array = Array.newInstance(type, request.size() - first);
      for (int word = first; word < request.size(); word++) {
        Array.set(array, word - first, one.read(request, word));
      }
      return array;
    };
  }
}
