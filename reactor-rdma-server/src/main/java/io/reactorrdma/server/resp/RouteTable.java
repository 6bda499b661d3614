package io.reactorrdma.server.resp;

import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.resp.RespValue;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.reactivestreams.Publisher;

/**
 * The routes that a {@link RespHandler.Builder} collects, each checked as it comes. Not
 * thread-safe.
 */
final class RouteTable {
  private static final Pattern NAME = Pattern.compile("[!-{}~]+( [!-{}~]+)?");

  final Map<String, CommandDocs.Description> descriptions = new LinkedHashMap<>();

  private final Map<String, Route> routes = new LinkedHashMap<>();
  private final Set<String> withBuffers = new HashSet<>();

  /** Spells a name as routes do: in lower case, with a bar before a subcommand. */
  static String keyOf(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "A command's name is one or two words of ASCII with no '|', not '" + name + "'");
    }
    return name.toLowerCase(Locale.ROOT).replace(' ', '|');
  }

  void add(Route route) {
    int nameWords = route.name().contains("|") ? 2 : 1;
    if (Math.abs(route.arity()) < nameWords) {
      throw new IllegalArgumentException(
          "The arity of '%s' counts its name: with no arguments, it is %d"
              .formatted(route.name(), nameWords));
    } else if (routes.putIfAbsent(route.name(), route) != null) {
      throw new IllegalArgumentException("There is already a route for '" + route.name() + "'");
    }
  }

  void addStream(String name, Function<Request, ? extends Publisher<? extends RespValue>> handler) {
    if (!(routes.get(keyOf(name)) instanceof Route.Deferred route)) {
      throw new IllegalArgumentException(
          "First add '" + name + "' with command or concurrent, for callers who cannot stream");
    }
    routes.put(route.name(), route.withStream(handler::apply));
  }

  void describe(String name, String summary, List<String> arguments) {
    if (!routes.containsKey(keyOf(name))) {
      throw new IllegalArgumentException("There is no route for '" + name + "'; add it first");
    }
    descriptions.put(
        keyOf(name), new CommandDocs.Description(Objects.requireNonNull(summary), arguments));
  }

  void bufferArguments(String command) {
    String name = keyOf(command);
    if (routes.keySet().stream().noneMatch(route -> route.split("\\|", 2)[0].equals(name))) {
      throw new IllegalArgumentException(
          "No route starts with the word '%s'; add the route first, and give only the first word of its name"
              .formatted(command));
    }
    withBuffers.add(name);
  }

  /** Returns a router for these routes, and for the built-in ones that they do not replace. */
  Router toRouter(RouteTable builtIn, List<CommandProbe> probes) {
    Map<String, Route> all = new LinkedHashMap<>(builtIn.routes);
    all.putAll(routes);
    return new Router(all.values(), Set.copyOf(withBuffers), probes);
  }
}
