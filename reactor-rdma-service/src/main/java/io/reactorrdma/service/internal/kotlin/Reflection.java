package io.reactorrdma.service.internal.kotlin;

import java.lang.reflect.Method;
import kotlin.reflect.KClass;
import kotlin.reflect.KFunction;
import kotlin.reflect.KParameter;
import kotlin.reflect.KType;
import kotlin.reflect.jvm.ReflectJvmMapping;
import org.jspecify.annotations.Nullable;

/** Reads a function's declaration. Only this class needs kotlin-reflect. */
final class Reflection {
  private Reflection() {}

  /** Returns null for a method that is no function, such as a property's getter. */
  static Kotlin.@Nullable Function describe(Method method) {
    KFunction<?> function = ReflectJvmMapping.getKotlinFunction(method);
    if (function == null) {
      return null;
    }
    return new Kotlin.Function(
        function.getParameters().stream()
            .filter(parameter -> parameter.getKind() != KParameter.Kind.INSTANCE)
            .map(parameter -> declared(parameter.getName(), parameter.getType()))
            .toList(),
        declared(null, function.getReturnType()));
  }

  private static Kotlin.Declared declared(@Nullable String name, KType type) {
    KType element = type.getArguments().size() == 1 ? type.getArguments().get(0).getType() : null;
    return new Kotlin.Declared(
        name,
        type.isMarkedNullable(),
        element != null && element.isMarkedNullable(),
        type.getClassifier() instanceof KClass<?> named && named.isValue());
  }
}
