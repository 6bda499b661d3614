package io.reactorrdma.service.internal;

import io.leangen.geantyref.GenericTypeReflector;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.Session;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Assigns a command's words to a method's parameters, and back. Immutable. */
final class MethodParameters {
  /** How many words a parameter takes. */
  private enum Count {
    NONE,
    ONE,
    OPTIONAL,
    REST
  }

  private record Slot(Count count, Type type, int word, Argument argument) {}

  private final List<Slot> slots = new ArrayList<>();
  private final List<String> subcommand;
  private final int leastWords;
  private final int mostWords;

  /**
   * Whether an error names its parameter. A method of plain values alone answers in Valkey's exact
   * words, on which clients may depend.
   */
  private final boolean typed;

  /** Throws an {@link IllegalArgumentException} if a parameter cannot travel. */
  MethodParameters(Method method, Class<?> owner, String command, Codecs codecs) {
    List<String> names = List.of(command.split(" ", 2));
    subcommand = names.subList(1, names.size());
    Type[] types = Types.parameters(method, owner);
    int last = types.length - 1;
    while (last >= 0 && Types.raw(types[last]) == Session.class) {
      last--;
    }
    int required = names.size();
    int most = required;
    for (int i = 0; i < types.length; i++) {
      Count count = countOf(types[i], i == last, codecs);
      Type each =
          switch (count) {
            case NONE -> String.class;
            case ONE -> types[i];
            case OPTIONAL, REST -> Types.elements(types[i]).get(0);
          };
      slots.add(new Slot(count, types[i], required, new Argument(method, i, each, codecs)));
      required += count == Count.ONE ? 1 : 0;
      if (count != Count.NONE) {
        most = count == Count.REST ? Integer.MAX_VALUE : most + 1;
      }
    }
    leastWords = required;
    mostWords = most;
    Type result = Result.of(method, owner).value();
    typed =
        slots.stream().anyMatch(slot -> slot.argument.hasCodec())
            || !(Types.is(result, Void.class) || codecs.hasRespForm(result));
  }

  private static Count countOf(Type type, boolean isLast, Codecs codecs) {
    Class<?> raw = Types.raw(type);
    if (raw == Session.class) {
      return Count.NONE;
    } else if (raw == Optional.class && !isLast) {
      throw new IllegalArgumentException(
          "An Optional must be the last parameter that takes an argument");
    } else if (raw == Optional.class) {
      return Count.OPTIONAL;
    }
    boolean many = isLast && (raw == List.class || (raw.isArray() && raw != byte[].class));
    return many
            && (ArgumentReader.of(Types.elements(type).get(0)) != null
                || codecs.prefersElements(type))
        ? Count.REST
        : Count.ONE;
  }

  /** Returns the arity as Valkey counts it. */
  int arity() {
    return leastWords == mostWords ? leastWords : -leastWords;
  }

  /** Returns the arguments for the method, or throws the error to reply with. */
  @Nullable Object[] read(Request request) {
    if (request.size() > mostWords) {
      throw RespException.wrongNumberOfArguments(request.name());
    }
    @Nullable Object[] values = new Object[slots.size()];
    for (int i = 0; i < values.length; i++) {
      Slot slot = slots.get(i);
      values[i] =
          switch (slot.count) {
            case NONE -> request.session();
            case ONE -> slot.argument.read(request, slot.word, typed);
            case OPTIONAL ->
                slot.word < request.size()
                    ? Optional.ofNullable(slot.argument.read(request, slot.word, typed))
                    : Optional.empty();
            case REST -> readRest(request, slot);
          };
    }
    return values;
  }

  private Object readRest(Request request, Slot slot) {
    List<@Nullable Object> rest = new ArrayList<>(request.size() - slot.word);
    for (int word = slot.word; word < request.size(); word++) {
      rest.add(slot.argument.read(request, word, typed));
    }
    Class<?> component = GenericTypeReflector.erase(slot.type).getComponentType();
    if (component == null) {
      return Collections.unmodifiableList(rest);
    }
    Object array = Array.newInstance(component, rest.size());
    for (int i = 0; i < rest.size(); i++) {
      Array.set(array, i, rest.get(i));
    }
    return array;
  }

  /** Returns the words that follow the command's first. */
  Object[] write(@Nullable Object[] values) {
    List<Object> words = new ArrayList<>(subcommand);
    for (int i = 0; i < values.length; i++) {
      Slot slot = slots.get(i);
      Object value = values[i];
      if (slot.count == Count.NONE) {
        continue;
      }
      if (slot.count == Count.ONE) {
        words.add(slot.argument.write(value));
      } else if (value instanceof Optional<?> optional) {
        optional.ifPresent(present -> words.add(slot.argument.write(present)));
      } else if (value instanceof List<?> list) {
        list.forEach(element -> words.add(slot.argument.write(element)));
      } else if (value == null) {
        throw slot.argument.isNull();
      } else {
        for (int element = 0; element < Array.getLength(value); element++) {
          words.add(slot.argument.write(Array.get(value, element)));
        }
      }
    }
    return words.toArray();
  }

  /** Returns the parameters with their types, such as {@code (Quote draft, long waitMs)}. */
  String summary() {
    return slots.stream()
        .filter(slot -> slot.count != Count.NONE)
        .map(slot -> Types.name(slot.type) + " " + slot.argument.name)
        .collect(Collectors.joining(", ", "(", ")"));
  }

  /** Returns the parameters as {@code RespHandler.Builder.describe} takes them. */
  String[] docs() {
    return slots.stream()
        .filter(slot -> slot.count != Count.NONE)
        .map(
            slot ->
                slot.count == Count.ONE
                    ? slot.argument.name
                    : "[" + slot.argument.name + (slot.count == Count.REST ? "...]" : "]"))
        .toArray(String[]::new);
  }
}
