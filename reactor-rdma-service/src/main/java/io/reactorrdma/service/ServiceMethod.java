package io.reactorrdma.service;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A method as it travels, which client and server work out alike: the words of its command, and its
 * result. Immutable.
 */
final class ServiceMethod {
  /** The command's first word. */
  final String name;

  /**
   * Whether an interface declares it, so that typed callers have the same declaration. A class's
   * own method may be meant for stock clients alone, and its types go only one way.
   */
  final boolean shared;

  final Result result;

  /** The command's second word, or none. */
  final Object[] subcommand;

  /** The parameters that travel. The others take the session. */
  private final List<Argument> arguments = new ArrayList<>();

  private final int parameterCount;

  /** How the last argument takes its words. Each of the others takes one. */
  private final Argument.Count last;

  /**
   * Throws an {@link IllegalArgumentException} if the method cannot travel.
   *
   * @param implementation the method that runs, whose annotations count too
   * @param owner the class that binds the method's type variables
   */
  ServiceMethod(String command, Method method, Method implementation, Class<?> owner, Forms forms) {
    String[] names = command.split(" ", 2);
    name = names[0];
    subcommand = Arrays.copyOfRange(names, 1, names.length, Object[].class);
    shared = method.getDeclaringClass().isInterface();
    parameterCount = method.getParameterCount();
    List<Type> types = Types.parameters(method, owner);
    Type returned = Types.result(method, owner);
    if (Stream.of(method.getParameterTypes())
        .anyMatch(type -> type.getName().equals("kotlin.coroutines.Continuation"))) {
      throw new IllegalArgumentException(
          "A Kotlin suspend function cannot be a command. Return a Mono from an ordinary function");
    }
    if (shared) {
      requireBound(types, returned);
    }
    int[] indexes =
        IntStream.range(0, parameterCount)
            .filter(i -> Types.raw(types.get(i)) != Session.class)
            .toArray();
    for (int index : indexes) {
      arguments.add(
          new Argument(
              List.of(method, implementation),
              index,
              Types.bounded(types.get(index)),
              index == indexes[indexes.length - 1],
              forms,
              shared ? Use.BOTH : Use.READ));
    }
    last = arguments.isEmpty() ? Argument.Count.ONE : arguments.get(arguments.size() - 1).count;
    result = Result.of(Types.bounded(returned), forms, shared ? Use.BOTH : Use.WRITE);
  }

  private static void requireBound(List<Type> parameters, Type result) {
    // A parameter that is the method's own variable needs only its bound.
    Predicate<TypeVariable<?>> isMethods = each -> each.getGenericDeclaration() instanceof Method;
    TypeVariable<?> unbound =
        Stream.concat(
                Types.variables(result),
                parameters.stream().flatMap(Types::variables).filter(isMethods.negate()))
            .findFirst()
            .orElse(null);
    if (unbound != null) {
      throw new IllegalArgumentException(
          "Nothing says which class its type variable %s stands for. %s"
              .formatted(
                  unbound.getName(),
                  isMethods.test(unbound)
                      ? "Declare the result's own type"
                      : "Use a type that extends this one and fills it in"));
    }
  }

  IllegalArgumentException reservedName() {
    return new IllegalArgumentException(
        name + " is a command of the connection itself. Give this one another name");
  }

  int nameWords() {
    return 1 + subcommand.length;
  }

  /** Returns the arguments for the method, or throws the error to reply with. */
  @Nullable Object[] read(Request request, Decoding decoding) {
    int surplus = request.size() - nameWords() - arguments.size();
    if (surplus < (last == Argument.Count.ONE ? 0 : -1)
        || (surplus > 0 && last != Argument.Count.REST)) {
      RespException usual = RespException.wrongNumberOfArguments(request.name());
      throw decoding.typed
          ? new RespException(usual.getMessage() + ", which takes " + parameters())
          : usual;
    }
    @Nullable Object[] values = new Object[parameterCount];
    if (arguments.size() < parameterCount) {
      Arrays.fill(values, request.session());
    }
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      values[argument.index] = argument.read(request, nameWords() + i, decoding);
    }
    return values;
  }

  /** Returns the words that follow the command's first. */
  Object[] write(@Nullable Object[] values) {
    Object[] words = Arrays.copyOf(subcommand, subcommand.length + arguments.size());
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      if (argument.count != Argument.Count.ONE) {
        return argument.appendWords(
            values[argument.index], Arrays.asList(words).subList(0, words.length - 1));
      }
      words[subcommand.length + i] = argument.toWord(values[argument.index]);
    }
    return words;
  }

  Signature signature() {
    return new Signature(arguments.stream().map(Argument::signature).toList(), result.shape());
  }

  /** Returns the method's types, such as {@code (Quote draft, long waitMs) -> Quote}. */
  String summary() {
    return parameters() + " -> " + result;
  }

  private String parameters() {
    return arguments.stream().map(Argument::toString).collect(Collectors.joining(", ", "(", ")"));
  }

  /** Returns the parameters as {@code RespHandler.Builder.describe} takes them. */
  String[] docs() {
    return arguments.stream().map(Argument::docs).toArray(String[]::new);
  }
}
