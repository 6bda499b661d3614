package io.reactorrdma.service.internal;

import io.leangen.geantyref.GenericTypeReflector;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Questions about the types in a service's signatures. */
public final class Types {
  private Types() {}

  /** Returns a type's class, with a primitive as its box. */
  public static Class<?> raw(Type type) {
    return MethodType.methodType(GenericTypeReflector.erase(type)).wrap().returnType();
  }

  static boolean is(Type type, Class<?> kind) {
    return kind.isAssignableFrom(raw(type));
  }

  /** Returns a type argument of a supertype, such as a list's element; Object if it is unknown. */
  static Type argument(Type type, Class<?> supertype, int index) {
    Type found = GenericTypeReflector.getTypeParameter(type, supertype.getTypeParameters()[index]);
    return found instanceof WildcardType wildcard
        ? wildcard.getUpperBounds()[0]
        : found == null
            ? Object.class
            : GenericTypeReflector.reduceBounded(GenericTypeReflector.annotate(found)).getType();
  }

  /** Returns what an array, Optional, collection or map holds, and nothing for any other type. */
  public static List<Type> elements(Type type) {
    if (raw(type).isArray()) {
      return List.of(GenericTypeReflector.getArrayComponentType(type));
    } else if (is(type, Optional.class)) {
      return List.of(argument(type, Optional.class, 0));
    } else if (is(type, Collection.class)) {
      return List.of(argument(type, Collection.class, 0));
    }
    return is(type, Map.class)
        ? List.of(argument(type, Map.class, 0), argument(type, Map.class, 1))
        : List.of();
  }

  /** Returns a method's result with the type variables that {@code owner} binds filled in. */
  static Type result(Method method, Class<?> owner) {
    return GenericTypeReflector.getReturnType(
        method, GenericTypeReflector.addWildcardParameters(owner));
  }

  static Type[] parameters(Method method, Class<?> owner) {
    return GenericTypeReflector.getParameterTypes(
        method, GenericTypeReflector.addWildcardParameters(owner));
  }

  /** Returns a type as its author wrote it, such as {@code List<Quote>}. */
  static String name(Type type) {
    return type.getTypeName().replaceAll("[\\w.$]*[.$]", "");
  }

  /** Visits the methods of an interface that are commands, and names one that is refused. */
  public static void forEachCommand(
      Class<?> type, Function<Method, @Nullable String> names, BiConsumer<Method, String> visit) {
    if (!type.isInterface()) {
      throw new IllegalArgumentException(type.getName() + " is not an interface");
    }
    for (Method method : type.getMethods()) {
      if (Modifier.isStatic(method.getModifiers()) || method.isSynthetic() || isObjects(method)) {
        continue;
      }
      try {
        String command = names.apply(method);
        if (command != null) {
          visit.accept(method, command);
        } else if (!method.isDefault()) {
          throw new IllegalArgumentException("It has no command's name");
        }
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "Cannot use %s.%s: %s".formatted(type.getName(), method.getName(), e.getMessage()), e);
      }
    }
  }

  private static boolean isObjects(Method method) {
    return method.getName().equals("equals")
        ? List.of(method.getParameterTypes()).equals(List.of(Object.class))
        : method.getParameterCount() == 0 && method.getName().matches("toString|hashCode");
  }
}
