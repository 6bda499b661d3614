package io.reactorrdma.service;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Compares two versions of an interface. A server refuses only a signature with which no call can
 * work. This also finds what would fail some calls, such as a null or a new constant.
 */
final class Versions {
  private Versions() {}

  /** Returns what can fail. A method that only the caller has counts if it {@code mustExist}. */
  static List<String> differences(
      RespServices services, Class<?> caller, Class<?> server, boolean mustExist) {
    Map<String, ServiceMethod> served = methodsOf(services, server);
    List<String> all = new ArrayList<>();
    methodsOf(services, caller)
        .forEach(
            (command, called) -> {
              ServiceMethod own = served.get(command);
              if (own != null) {
                differences(called, own).forEach(each -> all.add(command + ": " + each));
              } else if (mustExist) {
                all.add(command + ": the server has no such method");
              }
            });
    return all;
  }

  private static Map<String, ServiceMethod> methodsOf(RespServices services, Class<?> type) {
    Map<String, ServiceMethod> methods = new TreeMap<>();
    Interfaces.forEachCommand(
        type,
        services.names,
        (command, method, alike) ->
            methods.put(
                command.toUpperCase(Locale.ROOT),
                new ServiceMethod(command, method, method, type, services)));
    return methods;
  }

  private static List<String> differences(ServiceMethod caller, ServiceMethod server) {
    Signature sent = caller.signature();
    Signature own = server.signature();
    Binding binding = new Binding(server, sent, false);
    if (!binding.differences.isEmpty()) {
      return binding.differences;
    }
    List<@Nullable String> found = new ArrayList<>();
    if (Math.max(sent.parameters().size(), own.parameters().size()) > 1
        && !(sent.hasNames() && own.hasNames())) {
      found.add(
          "its parameters have no names, so a move would go unseen. Compile with -parameters");
    }
    for (int i = 0; i < binding.places.length; i++) {
      if (binding.places[i] != Binding.ABSENT) {
        Argument from = caller.arguments.get(binding.places[i]);
        Argument to = binding.readers[i];
        if (from.mayBeNull() && !to.mayBeNull()) {
          found.add(own.label(i) + " may be null or absent only at the caller");
        }
        found.add(from.shape().unreadableBy(to.shape(), own.label(i)));
      }
    }
    if (sent.upload() != null && own.upload() != null) {
      found.add(sent.upload().unreadableBy(own.upload(), "the upload"));
    }
    found.add(own.result().unreadableBy(sent.result(), "the result"));
    found.addAll(server.errors.differencesFrom(caller.errors));
    return found.stream().filter(Objects::nonNull).toList();
  }
}
