package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;

import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The built-in {@code COMMAND} and its subcommands, which describe the routes. Immutable. */
final class IntrospectionCommands implements CommandSet {
  /** A supplier, because the router is built from these commands among others. */
  private final Supplier<Router> router;

  IntrospectionCommands(Supplier<Router> router) {
    this.router = router;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("COMMAND", -1, this::commandInfo)
        .immediate("COMMAND INFO", -2, this::commandInfo)
        .immediate("COMMAND COUNT", 2, request -> integer(router.get().commands().size()))
        .immediate("COMMAND LIST", 2, request -> commandList());
  }

  private RespValue commandList() {
    List<RespValue> names = new ArrayList<>();
    for (Router.Command command : router.get().commands()) {
      names.add(bulk(command.name()));
      command.subcommands().forEach(route -> names.add(bulk(route.name())));
    }
    return array(names);
  }

  private RespValue commandInfo(Request request) {
    // Each command is described once, however often it is named, so the reply's size is bounded.
    Map<Router.Command, RespValue> all = new LinkedHashMap<>();
    router.get().commands().forEach(c -> all.put(c, describeRoute(c.route(), c.subcommands())));
    if (request.size() <= 2) {
      return array(List.copyOf(all.values()));
    }
    List<RespValue> named = new ArrayList<>();
    for (int i = 2; i < request.size(); i++) {
      named.add(all.getOrDefault(router.get().find(request.bytes(i)), RespValue.nil()));
    }
    return array(named);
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
}
