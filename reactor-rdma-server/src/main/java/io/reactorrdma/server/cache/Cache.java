package io.reactorrdma.server.cache;

import static io.reactorrdma.internal.memory.JvmMemory.MAX_DIRECT_BYTES;
import static io.reactorrdma.internal.memory.JvmMemory.MAX_HEAP_BYTES;

import io.reactorrdma.internal.memory.Unreachable;
import io.reactorrdma.server.cache.internal.commands.HashCommands;
import io.reactorrdma.server.cache.internal.commands.KeyCommands;
import io.reactorrdma.server.cache.internal.commands.PubSub;
import io.reactorrdma.server.cache.internal.commands.StringCommands;
import io.reactorrdma.server.cache.internal.storage.Chunks;
import io.reactorrdma.server.cache.internal.storage.Keyspace;
import io.reactorrdma.server.cache.internal.storage.Shard;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.ref.Cleaner;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;

/**
 * An in-memory cache with Valkey's commands for strings, hashes, keys and pub/sub. Its methods may
 * be called on any thread. Each command runs on its client's event loop and is atomic, except that
 * {@code KEYS}, {@code SCAN} and {@code DBSIZE} look at one part of the keys at a time.
 *
 * <pre>{@code
 * RespHandler handler = RespHandler.builder().include(Cache.create()).build();
 * }</pre>
 *
 * <p>It keeps its keys and values in direct memory, which it takes as it fills and gives back as it
 * empties, and it evicts the least recently used keys when full. It has no persistence, replication
 * or clustering: for those, use Valkey. Its memory is freed by {@link #dispose}, or else once the
 * cache and every handler that includes it have been garbage collected.
 */
public final class Cache implements CommandSet, Disposable {
  private static final Logger log = LoggerFactory.getLogger(Cache.class);

  /** What the chunks of all caches may take of the direct memory. The rest is for connections. */
  private static final long DIRECT_SHARE_BYTES = MAX_DIRECT_BYTES / 8 * 5;

  private final Keyspace keys;
  private final PubSub pubSub = new PubSub(MAX_HEAP_BYTES / 16);
  private final Cleaner.Cleanable memory;
  private volatile boolean disposed;

  private Cache(long maxMemoryBytes) {
    boolean direct = maxMemoryBytes <= MAX_DIRECT_BYTES / 2;
    if (!direct) {
      log.warn(
          "The cache stays on the heap, since its {} MiB are over half of the limit on direct"
              + " memory; to move it off, start the JVM with -XX:MaxDirectMemorySize={}m",
          maxMemoryBytes >> 20,
          twiceInMib(maxMemoryBytes));
    }
    keys = new Keyspace(maxMemoryBytes, new Chunks(direct ? DIRECT_SHARE_BYTES : 0));
    memory = Unreachable.register(keys, keys.disposer());
  }

  /** Creates an empty cache whose size is a quarter of the JVM's maximum heap. */
  public static Cache create() {
    return new Cache(MAX_HEAP_BYTES / 4);
  }

  /**
   * Creates an empty cache of a given size, which counts keys, values and their overhead. The size
   * may be up to half of the JVM's limit on direct memory, which is {@code -Xmx} unless {@code
   * -XX:MaxDirectMemorySize} sets another. If that limit is too low and half of the heap is enough,
   * the cache logs a warning and keeps its bytes in arrays on the heap.
   *
   * @throws IllegalArgumentException if the size is not positive, or is over half of both limits,
   *     which would leave too little for the connections
   */
  public static Cache create(long maxMemoryBytes) {
    if (maxMemoryBytes <= 0) {
      throw new IllegalArgumentException("maxmemory must be more than 0, not " + maxMemoryBytes);
    } else if (maxMemoryBytes > Math.max(MAX_HEAP_BYTES, MAX_DIRECT_BYTES) / 2) {
      throw new IllegalArgumentException(
          ("maxmemory of %d MiB is over half of this JVM's limit of %d MiB on direct memory, which"
                  + " by default follows -Xmx; lower it, or start the JVM with -XX:MaxDirectMemorySize=%dm")
              .formatted(maxMemoryBytes >> 20, MAX_DIRECT_BYTES >> 20, twiceInMib(maxMemoryBytes)));
    }
    return new Cache(maxMemoryBytes);
  }

  /** Returns the size, in bytes, above which keys are evicted. */
  public long maxMemoryBytes() {
    return keys.budget.maxBytes;
  }

  /**
   * Returns the bytes that the keys and values take, with their headers, their padding and their
   * tables. {@code INFO} reports the same figure as {@code used_memory}.
   */
  public long usedMemoryBytes() {
    return keys.budget.usedBytes();
  }

  /**
   * Removes every key and frees the cache's memory. A command that is running ends first, and later
   * commands on keys get an error. Calling this again does nothing. It takes time in proportion to
   * the memory, so for a large cache call it on a thread that is not an event loop.
   */
  @Override
  public void dispose() {
    disposed = true;
    memory.clean();
  }

  /** Tells whether {@link #dispose} has been called. */
  @Override
  public boolean isDisposed() {
    return disposed;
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
        .config("maxmemory", Long.toString(maxMemoryBytes()))
        .config("maxmemory-policy", "allkeys-lru")
        .info("Memory", () -> Map.of("used_memory", usedMemoryBytes()))
        .info("Memory", () -> Map.of("allocator_resident", residentBytes()))
        .info("Memory", () -> Map.of("maxmemory", maxMemoryBytes()))
        .info("Memory", () -> Map.of("maxmemory_policy", "allkeys-lru"))
        .info("Stats", () -> Map.of("expired_keys", keys.sum(shard -> shard.expired)))
        .info("Stats", () -> Map.of("evicted_keys", keys.sum(shard -> shard.evicted)))
        .info("Stats", () -> Map.of("keyspace_hits", keys.sum(shard -> shard.hits)))
        .info("Stats", () -> Map.of("keyspace_misses", keys.sum(shard -> shard.misses)))
        .info("Keyspace", this::keyspaceInfo);
  }

  private static long twiceInMib(long bytes) {
    return 2 * ((bytes >> 20) + 1);
  }

  private long residentBytes() {
    return keys.chunks.heldBytes() + keys.sum(shard -> shard.records.buffers.usedBytes());
  }

  private Map<String, ?> keyspaceInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    for (int i = 0; i < Shard.DATABASES; i++) {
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
