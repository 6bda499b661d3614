package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;

import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built-in {@code COMMAND} and its subcommands, which describe the routes. Immutable. */
final class IntrospectionCommands implements CommandSet {
  /** What {@link RespHandler.Builder#describe} was given. */
  record Description(String summary, List<String> arguments) {}

  private static final Description NONE = new Description("", List.of());

  private final Map<String, Description> descriptions;

  IntrospectionCommands(Map<String, Description> descriptions) {
    this.descriptions = Map.copyOf(descriptions);
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("COMMAND", -1, this::commandInfo)
        .immediate("COMMAND INFO", -2, this::commandInfo)
        .immediate("COMMAND COUNT", 2, request -> integer(router(request).commands().size()))
        .immediate("COMMAND LIST", 2, this::commandList);
    // Without the command, valkey-cli shows its own help for Valkey's commands, which is better.
    if (!descriptions.isEmpty()) {
      builder.immediate("COMMAND DOCS", -2, this::docs);
    }
  }

  private static Router router(Request request) {
    return request.session().owner.router;
  }

  /**
   * Returns the command that each word after the subcommand names, or null for one that is none.
   */
  private static Stream<Router.@Nullable Command> named(Request request) {
    return IntStream.range(2, request.size()).mapToObj(i -> router(request).find(request.bytes(i)));
  }

  private RespValue commandList(Request request) {
    List<RespValue> names = new ArrayList<>();
    for (Router.Command command : router(request).commands()) {
      names.add(bulk(command.name()));
      command.subcommands().forEach(route -> names.add(bulk(route.name())));
    }
    return array(names);
  }

  private RespValue commandInfo(Request request) {
    // Each command is described once, however often it is named, so the reply's size is bounded.
    Map<Router.Command, RespValue> all = new LinkedHashMap<>();
    router(request).commands().forEach(c -> all.put(c, describeRoute(c.route(), c.subcommands())));
    if (request.size() <= 2) {
      return array(List.copyOf(all.values()));
    }
    return array(named(request).map(c -> all.getOrDefault(c, RespValue.nil())).toList());
  }

  /** Valkey's ten fields. Routes declare no flags or key positions, so those are empty. */
  private static RespValue describeRoute(Route route, List<Route> subcommands) {
    RespValue none = new RespValue.SetValue(List.of());
    RespValue zero = integer(0);
    RespValue children = array(subcommands.stream().map(r -> describeRoute(r, List.of())).toList());
    return array(
        bulk(route.name()),
        integer(route.arity()),
        none,
        zero,
        zero,
        zero,
        none,
        none,
        none,
        children);
  }

  /** What valkey-cli takes its help and its hints from. */
  private RespValue docs(Request request) {
    Map<String, RespValue> docs = new LinkedHashMap<>();
    (request.size() == 2 ? router(request).commands().stream() : named(request))
        .filter(Objects::nonNull)
        .forEach(c -> docs.computeIfAbsent(c.name(), n -> describe(c.route(), c.subcommands())));
    return RespValue.map(docs);
  }

  private RespValue describe(Route route, List<Route> subcommands) {
    Description description = descriptions.getOrDefault(route.name(), NONE);
    Map<String, RespValue> fields = new LinkedHashMap<>();
    fields.put("summary", bulk(description.summary()));
    fields.put("group", bulk(descriptions.containsKey(route.name()) ? "module" : "server"));
    if (!description.arguments().isEmpty()) {
      fields.put(
          "arguments",
          array(description.arguments().stream().map(IntrospectionCommands::argument).toList()));
    }
    if (!subcommands.isEmpty()) {
      Map<String, RespValue> children = new LinkedHashMap<>();
      subcommands.forEach(child -> children.put(child.name(), describe(child, List.of())));
      fields.put("subcommands", RespValue.map(children));
    }
    return RespValue.map(fields);
  }

  private static RespValue argument(String text) {
    List<RespValue> flags = new ArrayList<>();
    String name = text;
    if (name.startsWith("[") && name.endsWith("]")) {
      flags.add(RespValue.simple("optional"));
      name = name.substring(1, name.length() - 1);
    }
    if (name.endsWith("...")) {
      flags.add(RespValue.simple("multiple"));
      name = name.substring(0, name.length() - 3);
    }
    Map<String, RespValue> fields = new LinkedHashMap<>();
    fields.put("name", bulk(name));
    fields.put("type", bulk("string"));
    fields.put("display_text", bulk(name));
    if (!flags.isEmpty()) {
      fields.put("flags", new RespValue.SetValue(flags));
    }
    return RespValue.map(fields);
  }
}
