package io.reactorrdma.server.cache;

import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * An in-memory cache with Valkey's commands for strings, hashes, keys and pub/sub. Its methods may
 * be called on any thread. Each command runs on its client's event loop and is atomic, except that
 * {@code KEYS}, {@code SCAN} and {@code DBSIZE} look at one part of the keys at a time.
 *
 * <pre>{@code
 * RespHandler handler = RespHandler.builder().include(Cache.create()).build();
 * }</pre>
 *
 * <p>It lives on the heap, and evicts the least recently used keys when full. It has no
 * persistence, replication or clustering: for those, use Valkey. There is nothing to close.
 */
public final class Cache implements CommandSet {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  private final Keyspace keys;
  private final PubSub pubSub = new PubSub(HEAP_BYTES / 16);

  private Cache(long maxMemoryBytes) {
    keys = new Keyspace(maxMemoryBytes);
  }

  /** Creates an empty cache whose size is a quarter of the JVM's maximum heap. */
  public static Cache create() {
    return new Cache(HEAP_BYTES / 4);
  }

  /**
   * Creates an empty cache of a given size, which counts keys, values and their overhead.
   *
   * @throws IllegalArgumentException if the size is not positive, or is over half of the heap,
   *     which would leave too little for the connections and the garbage collector
   */
  public static Cache create(long maxMemoryBytes) {
    if (maxMemoryBytes <= 0) {
      throw new IllegalArgumentException("maxmemory must be more than 0, not " + maxMemoryBytes);
    } else if (maxMemoryBytes > HEAP_BYTES / 2) {
      throw new IllegalArgumentException(
          "maxmemory of "
              + (maxMemoryBytes >> 20)
              + " MiB is over half of this JVM's heap of "
              + (HEAP_BYTES >> 20)
              + " MiB; lower it, or start the JVM with -Xmx"
              + ((maxMemoryBytes >> 20) * 5 / 2 + 1)
              + "m");
    }
    return new Cache(maxMemoryBytes);
  }

  /** Returns the size, in bytes, above which keys are evicted. */
  public long maxMemoryBytes() {
    return keys.maxBytes;
  }

  /**
   * Returns the bytes that the keys and values take, with their overhead. {@code INFO} reports the
   * same figure as {@code used_memory}.
   */
  public long usedMemoryBytes() {
    return keys.usedBytes();
  }

  /**
   * Adds the cache's commands, its {@code INFO} sections and its {@code CONFIG} parameters to a
   * builder. Handlers that include the same cache share its keys and its subscriptions.
   */
  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .include(new StringCommands(keys))
        .include(new KeyCommands(keys))
        .include(new HashCommands(keys))
        .include(pubSub)
        .config("maxmemory", Long.toString(keys.maxBytes))
        .config("maxmemory-policy", "allkeys-lru")
        .info("Memory", this::memoryInfo)
        .info("Stats", this::statsInfo)
        .info("Keyspace", this::keyspaceInfo);
  }

  private Map<String, ?> memoryInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("used_memory", usedMemoryBytes());
    fields.put("maxmemory", maxMemoryBytes());
    fields.put("maxmemory_policy", "allkeys-lru");
    return fields;
  }

  private Map<String, ?> statsInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("expired_keys", keys.sum(shard -> shard.expired));
    fields.put("evicted_keys", keys.sum(shard -> shard.evicted));
    fields.put("keyspace_hits", keys.sum(shard -> shard.hits));
    fields.put("keyspace_misses", keys.sum(shard -> shard.misses));
    return fields;
  }

  private Map<String, ?> keyspaceInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    for (int i = 0; i <= Entry.DATABASE_MASK; i++) {
      int database = i;
      long count = keys.sum(shard -> shard.keys[database]);
      if (count > 0) {
        long expiring = keys.sum(shard -> shard.keysWithExpiry[database]);
        fields.put("db" + database, "keys=" + count + ",expires=" + expiring);
      }
    }
    return fields;
  }
}
