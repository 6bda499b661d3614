package io.reactorrdma.service;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.api.RespName;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.service.internal.form.Types;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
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

  /** Gives the command of an interface's method, or null if it runs at the caller. */
  interface Names extends BiFunction<Class<?>, Method, @Nullable String> {}

  /** Clients send these to set up a connection, and may do so before they have logged in. */
  private static final Set<String> HANDSHAKE = Set.of("HELLO", "AUTH", "QUIT", "RESET");

  private Interfaces() {}

  /** The default {@link Names}. */
  static @Nullable String commandOf(Class<?> type, Method method) {
    if (method.isDefault()) {
      return null;
    }
    String name = nameOf(method);
    boolean qualified = markedService(type, method) != null || isReserved(name);
    return (qualified ? serviceOf(type, method) + " " + name : name).toUpperCase(Locale.ROOT);
  }

  /** Tells whether a command's first word is one that changes the connection itself. */
  static boolean isReserved(String name) {
    try {
      return HANDSHAKE.contains(Commands.nameIfShareable(name, new byte[0][]));
    } catch (IllegalArgumentException changesTheConnection) {
      return true;
    }
  }

  static String nameOf(Method method) {
    RespName renamed = method.getAnnotation(RespName.class);
    return renamed == null ? method.getName() : word(renamed.value());
  }

  /**
   * Returns the name of a method's service.
   *
   * @param owner the interface, or a class that implements it
   */
  static String serviceOf(Class<?> owner, Method method) {
    Class<?> marked = markedService(owner, method);
    if (marked == null) {
      return (owner.isInterface() ? owner : method.getDeclaringClass()).getSimpleName();
    }
    String given = marked.getAnnotation(RespService.class).value();
    return given.isEmpty() ? marked.getSimpleName() : word(given);
  }

  /** Returns the nearest type that has both the annotation and the method. */
  private static @Nullable Class<?> markedService(@Nullable Class<?> type, Method method) {
    if (type == null || !method.getDeclaringClass().isAssignableFrom(type)) {
      return null;
    } else if (type.isAnnotationPresent(RespService.class)) {
      return type;
    }
    return Stream.concat(Stream.of(type.getInterfaces()), Stream.ofNullable(type.getSuperclass()))
        .<Class<?>>map(parent -> markedService(parent, method))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** Tells whether an annotation is on a method, on its class, or on the type that has it. */
  static boolean isMarked(Class<? extends Annotation> mark, Class<?> owner, Method method) {
    return Stream.of(method, method.getDeclaringClass(), owner)
        .anyMatch(each -> each.isAnnotationPresent(mark));
  }

  /** Returns the name that an annotation gives, which must be one word. */
  static String word(String name) {
    if (name.isEmpty() || name.chars().anyMatch(unit -> unit <= ' ')) {
      throw new IllegalArgumentException("A name is one word, and not '" + name + "'");
    }
    return name;
  }

  /** Runs code for one method, and has its refusal name the method. */
  static void naming(Class<?> type, Method method, Runnable code) {
    try {
      code.run();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot use %s.%s: %s".formatted(type.getName(), method.getName(), e.getMessage()), e);
    }
  }

  /** Visits the methods of an interface that are commands, and names one that is refused. */
  static void forEachCommand(Class<?> type, Names names, Visitor visitor) {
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
      naming(
          type,
          method,
          () -> {
            String command = names.apply(type, method);
            if (command != null) {
              visitor.visit(command, method, alike);
            } else if (!method.isDefault()) {
              throw new IllegalArgumentException("It has no command's name");
            }
          });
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
