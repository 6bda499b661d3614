package io.reactorrdma.service.internal.kotlin;

import io.reactorrdma.service.internal.form.Types;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognizes Kotlin's declarations by name, so that a Java application needs none of Kotlin. */
public final class Kotlin {
  /** What Kotlin knows of a parameter or a result, and Java's reflection does not. */
  public record Declared(
      @Nullable String name, boolean nullable, boolean nullableElements, boolean valueClass) {}

  /** A function's parameters, by their places in the Java method, and its result. */
  public record Function(List<Declared> parameters, Declared result) {}

  private Kotlin() {}

  /** Tells whether a method is a suspend function, whose last parameter is then not the user's. */
  public static boolean suspends(Method method) {
    Class<?>[] types = method.getParameterTypes();
    return types.length > 0
        && types[types.length - 1].getName().equals("kotlin.coroutines.Continuation");
  }

  public static boolean isFlow(Type type) {
    return Types.raw(type).getName().equals("kotlinx.coroutines.flow.Flow");
  }

  /** Returns what a suspend function gives to its {@code Continuation<? super T>}. */
  public static Type resultOf(Type continuation) {
    Type result =
        continuation instanceof ParameterizedType generic
            ? generic.getActualTypeArguments()[0]
            : Object.class;
    if (result instanceof WildcardType wildcard && wildcard.getLowerBounds().length > 0) {
      result = wildcard.getLowerBounds()[0];
    }
    return result.getTypeName().equals("kotlin.Unit") ? Void.class : result;
  }

  /** Returns null for a method that Java declares, or if kotlin-reflect is missing. */
  public static @Nullable Function describe(Method method) {
    boolean kotlins =
        Stream.of(method.getDeclaringClass().getAnnotations())
            .anyMatch(each -> each.annotationType().getName().equals("kotlin.Metadata"));
    return kotlins && hasReflection() ? Reflection.describe(method) : null;
  }

  /** Throws an {@link IllegalArgumentException} unless {@link Coroutines} can be used. */
  public static void requireCoroutines() {
    if (!isPresent("kotlinx.coroutines.reactor.MonoKt") || !hasReflection()) {
      throw new IllegalArgumentException(
          "A suspend function or a Flow needs org.jetbrains.kotlinx:kotlinx-coroutines-reactor and"
              + " org.jetbrains.kotlin:kotlin-reflect. Add them to the application");
    }
  }

  /** Refuses a suspend function whose result the compiler boxes only if it has suspended. */
  public static void requireBoxedAlike(Method method) {
    Function function = describe(method);
    if (function != null && function.result.valueClass) {
      throw new IllegalArgumentException(
          "A suspend function cannot return a value class. Return what it wraps, or a data class");
    }
  }

  private static boolean hasReflection() {
    return isPresent("kotlin.reflect.jvm.ReflectJvmMapping");
  }

  private static boolean isPresent(String name) {
    try {
      Class.forName(name, false, Kotlin.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
