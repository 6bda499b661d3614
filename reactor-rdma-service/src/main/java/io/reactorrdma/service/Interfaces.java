package io.reactorrdma.service;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.service.internal.form.Types;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the commands of an interface. */
final class Interfaces {
  /** Takes one command. */
  interface Visitor {
    /**
     * Throws an {@link IllegalArgumentException} to refuse it.
     *
     * @param alike every declaration of the method, since it may be inherited several times
     */
    void visit(String command, Method method, List<Method> alike);
  }

  private Interfaces() {}

  /** Visits the methods of an interface that are commands, and names one that is refused. */
  static void forEachCommand(
      Class<?> type, Function<Method, @Nullable String> names, Visitor visitor) {
    if (!type.isInterface()) {
      throw new IllegalArgumentException(type.getName() + " is not an interface");
    }
    Map<List<?>, List<Method>> methods = new LinkedHashMap<>();
    Stream.of(type.getMethods())
        .filter(method -> !Modifier.isStatic(method.getModifiers()))
        .filter(method -> !method.isSynthetic() && !isObjects(method))
        .sorted(Comparator.comparing(Method::toString))
        .forEach(
            method ->
                methods.computeIfAbsent(key(method, type), key -> new ArrayList<>()).add(method));
    for (List<Method> alike : methods.values()) {
      Method method = alike.stream().reduce((a, b) -> overrides(b, a, type) ? b : a).orElseThrow();
      try {
        String command = names.apply(method);
        if (command != null) {
          visitor.visit(command, method, alike);
        } else if (!method.isDefault()) {
          throw new IllegalArgumentException("It has no command's name");
        }
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "Cannot use %s.%s: %s".formatted(type.getName(), method.getName(), e.getMessage()), e);
      }
    }
  }

  private static List<?> key(Method method, Class<?> owner) {
    return List.of(
        method.getName(),
        Types.parameters(method, owner).stream().map(GenericTypeReflector::erase).toList());
  }

  private static boolean overrides(Method method, Method other, Class<?> owner) {
    Class<?> result = Types.raw(Types.result(method, owner));
    Class<?> otherResult = Types.raw(Types.result(other, owner));
    return result == otherResult
        ? other.getDeclaringClass().isAssignableFrom(method.getDeclaringClass())
        : otherResult.isAssignableFrom(result);
  }

  private static boolean isObjects(Method method) {
    return method.getName().equals("equals")
        ? List.of(method.getParameterTypes()).equals(List.of(Object.class))
        : method.getParameterCount() == 0 && method.getName().matches("toString|hashCode");
  }
}
