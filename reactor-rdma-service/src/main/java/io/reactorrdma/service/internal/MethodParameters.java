package io.reactorrdma.service.internal;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.service.internal.Argument.Count;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.HeapBudget;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Assigns a command's words to a method's parameters, and back. Immutable. */
final class MethodParameters {
  private final List<Argument> arguments = new ArrayList<>();

  /** The index of each argument's parameter. The other parameters take the session. */
  private final int[] indexes;

  private final int count;
  private final List<String> subcommand;
  private final int leastWords;
  private final int mostWords;

  /**
   * Throws an {@link IllegalArgumentException} if a parameter cannot travel.
   *
   * @param declarations the method as it is declared, and then as it is implemented
   */
  MethodParameters(
      String command, List<Method> declarations, List<Type> types, Forms forms, Use use) {
    List<String> names = List.of(command.split(" ", 2));
    subcommand = names.subList(1, names.size());
    count = types.size();
    indexes =
        IntStream.range(0, count).filter(i -> Types.raw(types.get(i)) != Session.class).toArray();
    for (int index : indexes) {
      arguments.add(
          new Argument(
              declarations.stream().map(method -> method.getParameters()[index]).toList(),
              types.get(index),
              index == indexes[indexes.length - 1],
              forms,
              use));
    }
    Count last = arguments.isEmpty() ? Count.ONE : arguments.get(arguments.size() - 1).count;
    mostWords = last == Count.REST ? Integer.MAX_VALUE : nameWords() + arguments.size();
    leastWords = nameWords() + arguments.size() - (last == Count.ONE ? 0 : 1);
  }

  int nameWords() {
    return 1 + subcommand.size();
  }

  /**
   * Takes what the arguments need of the {@link HeapBudget}, or throws the error to reply with.
   *
   * @return the bytes, which the caller must release
   */
  long reserve(Request request, boolean typed) {
    if (request.size() < leastWords || request.size() > mostWords) {
      RespException usual = RespException.wrongNumberOfArguments(request.name());
      throw typed ? new RespException(usual.getMessage() + ", which takes " + summary()) : usual;
    }
    long held = 0;
    for (int i = 0; i < indexes.length; i++) {
      long bytes = arguments.get(i).heapBytes(request, nameWords() + i);
      try {
        HeapBudget.take(bytes);
      } catch (HeapBudget.Exceeded e) {
        HeapBudget.release(held);
        throw new RespException(
            "ERR parameter '%s' %s".formatted(arguments.get(i).name, e.getMessage()));
      }
      held += bytes;
    }
    return held;
  }

  /** Returns the arguments for the method after {@link #reserve}, or throws the error. */
  @Nullable Object[] read(Request request, boolean typed) {
    @Nullable Object[] values = new Object[count];
    if (indexes.length < count) {
      Arrays.fill(values, request.session());
    }
    for (int i = 0; i < indexes.length; i++) {
      values[indexes[i]] = arguments.get(i).read(request, nameWords() + i, typed);
    }
    return values;
  }

  /** Returns the words that follow the command's first. */
  Object[] write(@Nullable Object[] values) {
    List<Object> words = new ArrayList<>(subcommand.size() + indexes.length);
    subcommand.forEach(words::add);
    for (int i = 0; i < indexes.length; i++) {
      arguments.get(i).write(values[indexes[i]], words);
    }
    return words.toArray();
  }

  List<Signature.Parameter> signature() {
    return arguments.stream().map(Argument::signature).toList();
  }

  /** Returns the parameters with their types, such as {@code (Quote draft, long waitMs)}. */
  String summary() {
    return arguments.stream()
        .map(argument -> Types.name(argument.type) + " " + argument.name)
        .collect(Collectors.joining(", ", "(", ")"));
  }

  /** Returns the parameters as {@code RespHandler.Builder.describe} takes them. */
  String[] docs() {
    return arguments.stream()
        .map(
            argument ->
                switch (argument.count) {
                  case ONE -> argument.name;
                  case OPTIONAL -> "[" + argument.name + "]";
                  case REST -> "[" + argument.name + "...]";
                })
        .toArray(String[]::new);
  }
}
