package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.bulk;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.internal.Glob;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The built-in {@code CONFIG GET}. Immutable. */
final class ConfigCommand implements CommandSet {
  private final Map<String, String> config = new LinkedHashMap<>();

  ConfigCommand(Limits limits, Map<String, String> moreConfig) {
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
    builder.immediate("CONFIG GET", -3, this::configGet);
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
}
