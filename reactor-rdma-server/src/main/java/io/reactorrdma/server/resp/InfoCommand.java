package io.reactorrdma.server.resp;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The built-in {@code INFO}. Thread-safe. */
final class InfoCommand implements CommandSet {
  static final String SERVER_NAME = "reactor-rdma";

  /** Clients choose features by version. This is the one that Valkey, too, gives such clients. */
  static final String COMPATIBLE_VERSION = "7.2.4";

  /** Some fields of an INFO section. */
  record Section(String title, Supplier<? extends Map<String, ?>> fields) {}

  private final Clients clients;
  private final List<Section> sections = new ArrayList<>();
  private final long startedNs = System.nanoTime();
  private final long processId = ProcessHandle.current().pid();

  InfoCommand(Clients clients, List<Section> moreSections) {
    this.clients = clients;
    sections.add(new Section("Server", this::serverInfo));
    sections.add(new Section("Clients", this::clientsInfo));
    sections.add(new Section("Persistence", () -> Map.of("loading", 0)));
    sections.add(new Section("Stats", this::statsInfo));
    sections.add(new Section("Replication", () -> Map.of("role", "master")));
    sections.add(new Section("Cluster", () -> Map.of("cluster_enabled", 0)));
    sections.addAll(moreSections);
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder.immediate("INFO", -1, this::info);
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
    return RespValue.verbatim(String.join("\r\n", texts.values()));
  }
}
