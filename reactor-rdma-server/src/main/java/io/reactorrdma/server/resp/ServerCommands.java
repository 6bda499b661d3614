package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.array;
import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.NetUtil;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.internal.Text;
import io.reactorrdma.server.internal.Errors;
import io.reactorrdma.server.internal.Glob;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built-in commands that describe the server. Thread-safe. */
final class ServerCommands implements CommandSet {
  static final String SERVER_NAME = "reactor-rdma";

  /** Clients choose features by version. This is the one that Valkey, too, gives such clients. */
  static final String COMPATIBLE_VERSION = "7.2.4";

  /** Some fields of an INFO section. */
  record Section(String title, Supplier<? extends Map<String, ?>> fields) {}

  private final Clients clients;
  private final Supplier<Router> router;
  private final List<Section> sections = new ArrayList<>();
  private final Map<String, String> config = new LinkedHashMap<>();
  private final long startedNs = System.nanoTime();
  private final long processId = ProcessHandle.current().pid();

  ServerCommands(
      Clients clients,
      Supplier<Router> router,
      List<Section> moreSections,
      Map<String, String> moreConfig) {
    this.clients = clients;
    this.router = router;
    sections.add(new Section("Server", this::serverInfo));
    sections.add(new Section("Clients", this::clientsInfo));
    sections.add(new Section("Persistence", () -> Map.of("loading", 0)));
    sections.add(new Section("Stats", this::statsInfo));
    sections.add(new Section("Replication", () -> Map.of("role", "master")));
    sections.add(new Section("Cluster", () -> Map.of("cluster_enabled", 0)));
    sections.addAll(moreSections);
    config.put("save", "");
    config.put("appendonly", "no");
    config.put("timeout", "0");
    config.put("databases", Integer.toString(ConnectionCommands.DATABASES));
    config.put("maxclients", Integer.toString(clients.limits.maxClients()));
    config.put("client-query-buffer-limit", Long.toString(clients.limits.maxRequestBytes()));
    config.put("maxmemory-clients", Long.toString(clients.limits.maxBufferedBytes()));
    config.putAll(moreConfig);
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("INFO", -1, this::info)
        .immediate("CONFIG GET", -3, this::configGet)
        .immediate("CLIENT LIST", -2, this::clientList)
        .immediate("CLIENT INFO", 2, request -> text(describe(request.session())))
        .immediate("COMMAND", -1, this::commandInfo)
        .immediate("COMMAND INFO", -2, this::commandInfo)
        .immediate("COMMAND COUNT", 2, request -> integer(router.get().commands().size()))
        .immediate("COMMAND LIST", 2, request -> commandList());
  }

  private Map<String, ?> serverInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("redis_version", COMPATIBLE_VERSION);
    fields.put("server_name", SERVER_NAME);
    fields.put("redis_mode", "standalone");
    fields.put("process_id", processId);
    fields.put("uptime_in_seconds", (System.nanoTime() - startedNs) / 1_000_000_000);
    return fields;
  }

  private Map<String, ?> clientsInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("connected_clients", clients.list().size());
    fields.put("maxclients", clients.limits.maxClients());
    fields.put("client_buffered_bytes", clients.bufferedBytes());
    return fields;
  }

  private Map<String, ?> statsInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("total_connections_received", clients.everConnected());
    fields.put("total_commands_processed", clients.commands.sum());
    fields.put("rejected_connections", clients.rejected.sum());
    fields.put("evicted_clients", clients.dropped.sum());
    return fields;
  }

  private RespValue info(Request request) {
    Predicate<String> asked =
        word -> IntStream.range(1, request.size()).anyMatch(i -> request.is(i, word));
    boolean all =
        request.size() == 1
            || asked.test("all")
            || asked.test("default")
            || asked.test("everything");
    Map<String, StringBuilder> texts = new LinkedHashMap<>();
    for (Section section : sections) {
      if (all || asked.test(section.title)) {
        StringBuilder text =
            texts.computeIfAbsent(section.title, title -> new StringBuilder("# " + title + "\r\n"));
        section
            .fields
            .get()
            .forEach((key, value) -> text.append(Text.printable(key + ":" + value)).append("\r\n"));
      }
    }
    return text(String.join("\r\n", texts.values()));
  }

  private RespValue configGet(Request request) {
    Map<String, RespValue> found = new LinkedHashMap<>();
    for (int i = 2; i < request.size(); i++) {
      String pattern = request.string(i);
      Glob glob = new Glob(pattern.toLowerCase(Locale.ROOT).getBytes(UTF_8));
      config.forEach(
          (name, value) -> {
            if (glob.matches(name.getBytes(UTF_8))) {
              // Valkey repeats a plain name as the client spelled it.
              found.put(name.equalsIgnoreCase(pattern) ? pattern : name, bulk(value));
            }
          });
    }
    return RespValue.map(found);
  }

  private RespValue clientList(Request request) {
    Predicate<Session> filter = clientFilter(request);
    StringBuilder lines = new StringBuilder();
    for (RespConnection connection : clients.list()) {
      if (filter.test(connection.session)) {
        lines.append(describe(connection.session));
      }
    }
    return text(lines.toString());
  }

  private static Predicate<Session> clientFilter(Request request) {
    if (request.size() == 2) {
      return session -> true;
    } else if (request.size() > 3 && request.is(2, "ID")) {
      long[] ids =
          IntStream.range(3, request.size()).mapToLong(request::integer).sorted().toArray();
      return session -> Arrays.binarySearch(ids, session.id()) >= 0;
    } else if (request.size() != 4 || !request.is(2, "TYPE")) {
      throw Errors.syntax();
    } else if (request.is(3, "normal") || request.is(3, "pubsub")) {
      return session -> session.subscribed == request.is(3, "pubsub");
    } else if (Stream.of("master", "primary", "replica", "slave").anyMatch(t -> request.is(3, t))) {
      return session -> false;
    }
    throw new RespException("ERR Unknown client type '" + request.printable(3) + "'");
  }

  private static String describe(Session session) {
    long nowMs = System.currentTimeMillis();
    return String.join(
        " ",
        "id=" + session.id(),
        "addr=" + address(session.owner.channel.remoteAddress()),
        "laddr=" + address(session.owner.channel.localAddress()),
        "name=" + session.name(),
        "age=" + (nowMs - session.connectedMs) / 1000,
        "idle=" + (nowMs - session.lastActiveMs) / 1000,
        "flags=" + (session.subscribed ? "P" : "N"),
        "db=" + session.database(),
        "tot-mem=" + session.owner.account.held(),
        "cmd=" + (session.lastCommand.isEmpty() ? "NULL" : session.lastCommand),
        "user=" + Text.printable(session.user()).replace(' ', '_'),
        "resp=" + session.version().number(),
        "lib-name=" + session.libraryName,
        "lib-ver=" + session.libraryVersion + "\n");
  }

  private static String address(@Nullable SocketAddress address) {
    return address instanceof InetSocketAddress inet ? NetUtil.toSocketAddressString(inet) : "?:0";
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

  private static RespValue text(String text) {
    return new RespValue.Verbatim("txt", new RespValue.BulkString(text.getBytes(UTF_8)));
  }
}
