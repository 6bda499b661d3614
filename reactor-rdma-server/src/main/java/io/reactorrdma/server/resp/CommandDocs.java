package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;

import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** {@code COMMAND DOCS}, from which valkey-cli takes its help and its hints. Immutable. */
final class CommandDocs implements CommandSet {
  /** What {@link RespHandler.Builder#describe} was given. */
  record Description(String summary, List<String> arguments) {}

  private static final Description NONE = new Description("", List.of());

  private final Supplier<Router> router;
  private final Map<String, Description> descriptions;

  CommandDocs(Supplier<Router> router, Map<String, Description> descriptions) {
    this.router = router;
    this.descriptions = Map.copyOf(descriptions);
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    // Without the command, valkey-cli shows its own help for Valkey's commands, which is better.
    if (!descriptions.isEmpty()) {
      builder.immediate("COMMAND DOCS", -2, this::docs);
    }
  }

  private RespValue docs(Request request) {
    List<Router.Command> wanted = new ArrayList<>();
    for (int i = 2; i < request.size(); i++) {
      Router.Command command = router.get().find(request.bytes(i));
      if (command != null && !wanted.contains(command)) {
        wanted.add(command);
      }
    }
    Map<String, RespValue> docs = new LinkedHashMap<>();
    for (Router.Command command : request.size() == 2 ? router.get().commands() : wanted) {
      docs.put(command.name(), describe(command.route(), command.subcommands()));
    }
    return RespValue.map(docs);
  }

  private RespValue describe(Route route, List<Route> subcommands) {
    Description description = descriptions.getOrDefault(route.name(), NONE);
    Map<String, RespValue> fields = new LinkedHashMap<>();
    fields.put("summary", bulk(description.summary()));
    fields.put("group", bulk(descriptions.containsKey(route.name()) ? "module" : "server"));
    if (!description.arguments().isEmpty()) {
      fields.put(
          "arguments", array(description.arguments().stream().map(CommandDocs::argument).toList()));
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
