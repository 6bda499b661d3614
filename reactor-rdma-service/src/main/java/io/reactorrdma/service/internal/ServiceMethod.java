package io.reactorrdma.service.internal;

import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.List;
import java.util.stream.Stream;

/**
 * A method as it travels, which client and server work out alike. Immutable.
 *
 * @param shared whether an interface declares it, so that typed callers have the same declaration.
 *     A class's own method may be meant for stock clients alone, and its types go only one way
 */
record ServiceMethod(MethodParameters parameters, Result result, boolean shared) {
  /**
   * Throws an {@link IllegalArgumentException} if the method cannot travel.
   *
   * @param implementation the method that runs, whose annotations count too
   * @param owner the class that binds the method's type variables
   */
  static ServiceMethod of(
      String command, Method method, Method implementation, Class<?> owner, Forms forms) {
    if (Stream.of(method.getParameterTypes())
        .anyMatch(type -> type.getName().equals("kotlin.coroutines.Continuation"))) {
      throw new IllegalArgumentException(
          "A Kotlin suspend function cannot be a command. Return a Mono from an ordinary function");
    }
    boolean shared = method.getDeclaringClass().isInterface();
    List<Type> parameters = Types.parameters(method, owner);
    Type result = Types.result(method, owner);
    if (shared) {
      // A parameter that is the method's own variable needs only its bound.
      Stream.concat(
              Types.variables(result),
              parameters.stream().flatMap(Types::variables).filter(each -> !isMethods(each)))
          .findFirst()
          .ifPresent(ServiceMethod::refuse);
    }
    return new ServiceMethod(
        new MethodParameters(
            command,
            List.of(method, implementation),
            parameters.stream().map(Types::bounded).toList(),
            forms,
            shared ? Use.BOTH : Use.READ),
        Result.of(Types.bounded(result), forms, shared ? Use.BOTH : Use.WRITE),
        shared);
  }

  private static boolean isMethods(Type variable) {
    return ((TypeVariable<?>) variable).getGenericDeclaration() instanceof Method;
  }

  private static void refuse(Type variable) {
    throw new IllegalArgumentException(
        "Nothing says which class its type variable %s stands for. %s"
            .formatted(
                variable.getTypeName(),
                isMethods(variable)
                    ? "Declare the result's own type"
                    : "Use a type that extends this one and fills it in"));
  }

  Signature signature() {
    return new Signature(parameters.signature(), result.shape());
  }

  /** Returns the method's types, such as {@code (Quote draft, long waitMs) -> Quote}. */
  String summary() {
    return parameters.summary() + " -> " + result;
  }
}
