package io.reactorrdma.service;

import io.reactorrdma.server.resp.Session;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.kotlin.Kotlin;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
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
  /** How many words name the command. */
  final int nameWords;

  /**
   * Whether an interface declares it, so that typed callers have the same declaration. A class's
   * own method may be meant for stock clients alone, and its types go only one way.
   */
  final boolean shared;

  final Result result;

  /** The parameters that take words. */
  final List<Argument> arguments = new ArrayList<>();

  final @Nullable Upload upload;
  final Errors errors;

  private final List<Declaration> travelling = new ArrayList<>();
  private final int parameterCount;
  private final int[] sessions;

  /**
   * Throws an {@link IllegalArgumentException} if the method cannot travel.
   *
   * @param implementation the method that runs, whose annotations count too
   * @param owner the class that binds the method's type variables
   */
  ServiceMethod(
      String command, Method method, Method implementation, Class<?> owner, RespServices services) {
    Forms forms = new Forms(services.codecs);
    String[] names = command.split(" ", 2);
    nameWords = names.length;
    shared = method.getDeclaringClass().isInterface();
    if (shared && Interfaces.isReserved(names[0])) {
      throw new IllegalArgumentException(
          names[0] + " is a command of the connection itself. Give this one another name");
    }
    parameterCount = method.getParameterCount();
    boolean suspends = Kotlin.suspends(method);
    List<Type> all = Types.parameters(method, owner);
    List<Type> types = suspends ? all.subList(0, all.size() - 1) : all;
    Type returned = suspends ? Kotlin.resultOf(all.get(types.size())) : Types.result(method, owner);
    if (shared) {
      requireBound(types, returned);
    }
    result = Result.of(Types.bounded(returned), suspends, forms, shared ? Use.BOTH : Use.WRITE);
    if (suspends) {
      Kotlin.requireBoxedAlike(method);
    }
    IntPredicate isSession = i -> Types.raw(types.get(i)) == Session.class;
    sessions = IntStream.range(0, types.size()).filter(isSession).toArray();
    for (int i : IntStream.range(0, types.size()).filter(isSession.negate()).toArray()) {
      travelling.add(
          Declaration.of(List.of(method, implementation), i, Types.bounded(types.get(i))));
    }
    upload = addParameters(forms, shared ? Use.BOTH : Use.READ);
    errors = new Errors(method, services.errors, forms);
  }

  private @Nullable Upload addParameters(Forms forms, Use use) {
    List<Declaration> uploads = travelling.stream().filter(Upload::takes).toList();
    if (uploads.size() > 1) {
      throw new IllegalArgumentException(
          "It has more than one upload. Merge them into one Flux of a record");
    } else if (travelling.stream().map(Declaration::name).distinct().count() < travelling.size()) {
      throw new IllegalArgumentException("Two of its parameters have one name. Change a @RespName");
    }
    for (int i = 0; i < travelling.size(); i++) {
      if (!uploads.contains(travelling.get(i))) {
        boolean isLast = uploads.isEmpty() && i == travelling.size() - 1;
        arguments.add(new Argument(travelling.get(i), isLast, forms, use));
      }
    }
    return uploads.isEmpty() ? null : new Upload(uploads.get(0), forms, use);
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

  /** Returns an array for the method's arguments, with the session in its places. */
  @Nullable Object[] newValues(Session session) {
    @Nullable Object[] values = new Object[parameterCount];
    for (int index : sessions) {
      values[index] = session;
    }
    return values;
  }

  /** Returns the words that follow the command's name, and then the upload if there is one. */
  Object[] write(@Nullable Object[] values) {
    Object[] words = new Object[travelling.size()];
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      if (argument.count != Argument.Count.ONE) {
        return argument.appendWords(values[argument.index], Arrays.asList(words).subList(0, i));
      }
      words[i] = argument.toWord(values[argument.index]);
    }
    if (upload != null) {
      words[arguments.size()] = upload.send(values[upload.index]);
    }
    return words;
  }

  Signature signature() {
    return new Signature(
        arguments.stream().map(Argument::signature).toList(),
        upload == null ? null : upload.shape(),
        result.shape());
  }

  /** Returns the method's types, such as {@code (Quote draft, long waitMs) -> Quote}. */
  String summary() {
    return travelling.stream()
        .map(Declaration::toString)
        .collect(Collectors.joining(", ", "(", ") -> " + result));
  }

  /** Returns the parameters as {@code RespHandler.Builder.describe} takes them. */
  String[] docs() {
    return Stream.concat(
            arguments.stream().map(Argument::docs), Stream.ofNullable(upload).map(Upload::docs))
        .toArray(String[]::new);
  }
}
