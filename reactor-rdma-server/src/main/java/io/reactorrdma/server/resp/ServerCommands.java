package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.bulk;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.util.NetUtil;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.internal.Clients;
import io.reactorrdma.server.resp.internal.Glob;
import io.reactorrdma.server.resp.internal.Limits;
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
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built-in commands that report on the server and its clients. Thread-safe. */
final class ServerCommands implements CommandSet {
  static final String SERVER_NAME = "reactor-rdma";

  /** Clients choose features by version. This is the one that Valkey, too, gives such clients. */
  static final String COMPATIBLE_VERSION = "7.2.4";

  /** Some fields of an INFO section. */
  record Section(String title, Supplier<? extends Map<String, ?>> fields) {}

  private final Clients clients;
  private final List<Section> sections = new ArrayList<>();
  private final Map<String, String> config = new LinkedHashMap<>();

  ServerCommands(Clients clients, List<Section> moreSections, Map<String, String> moreConfig) {
    this.clients = clients;
    Limits limits = clients.limits;
    long startedNs = System.nanoTime();
    long processId = ProcessHandle.current().pid();
    field("Server", "redis_version", () -> COMPATIBLE_VERSION);
    field("Server", "server_name", () -> SERVER_NAME);
    field("Server", "redis_mode", () -> "standalone");
    field("Server", "process_id", () -> processId);
    field("Server", "uptime_in_seconds", () -> (System.nanoTime() - startedNs) / 1_000_000_000);
    field("Clients", "connected_clients", () -> clients.list().size());
    field("Clients", "maxclients", limits::maxClients);
    field("Clients", "client_buffered_bytes", clients::bufferedBytes);
    field("Persistence", "loading", () -> 0);
    field("Stats", "total_connections_received", clients::everConnected);
    field("Stats", "total_commands_processed", clients.commands::sum);
    field("Stats", "rejected_connections", clients.rejected::sum);
    field("Stats", "evicted_clients", clients.dropped::sum);
    field("Replication", "role", () -> "master");
    field("Cluster", "cluster_enabled", () -> 0);
    sections.addAll(moreSections);

    config.put("save", "");
    config.put("appendonly", "no");
    config.put("timeout", "0");
    config.put("databases", Integer.toString(ConnectionCommands.DATABASES));
    config.put("maxclients", Integer.toString(limits.maxClients()));
    config.put("client-query-buffer-limit", Long.toString(limits.maxRequestBytes()));
    config.put("maxmemory-clients", Long.toString(limits.maxBufferedBytes()));
    config.putAll(moreConfig);
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("INFO", -1, this::info)
        .immediate("CONFIG GET", -3, this::configGet)
        .immediate("CLIENT LIST", -2, this::clientList)
        .immediate("CLIENT INFO", 2, request -> RespValue.verbatim(describe(request.session())));
  }

  private void field(String section, String name, Supplier<?> value) {
    sections.add(new Section(section, () -> Map.of(name, value.get())));
  }

  private RespValue info(Request request) {
    Predicate<String> asked =
        word -> IntStream.range(1, request.size()).anyMatch(i -> request.is(i, word));
    boolean all = request.size() == 1 || Stream.of("all", "default", "everything").anyMatch(asked);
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
    return RespValue.verbatim(String.join("\r\n", texts.values()));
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
    return RespValue.verbatim(
        clients.list().stream()
            .map(client -> ((RespConnection) client).session)
            .filter(clientFilter(request))
            .map(ServerCommands::describe)
            .collect(Collectors.joining()));
  }

  private static Predicate<Session> clientFilter(Request request) {
    if (request.size() == 2) {
      return session -> true;
    } else if (request.size() > 3 && request.is(2, "ID")) {
      long[] ids =
          IntStream.range(3, request.size()).mapToLong(request::integer).sorted().toArray();
      return session -> Arrays.binarySearch(ids, session.id()) >= 0;
    } else if (request.size() != 4 || !request.is(2, "TYPE")) {
      throw RespException.syntaxError();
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
}
