package io.reactorrdma.server.cache;

import static io.reactorrdma.internal.memory.JvmMemory.MAX_DIRECT_BYTES;
import static io.reactorrdma.internal.memory.JvmMemory.MAX_HEAP_BYTES;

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
import java.lang.ref.WeakReference;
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

  /** Held weakly, so that the cleaner's thread ends when no cache is left. */
  private static WeakReference<Cleaner> sharedCleaner = new WeakReference<>(null);

  private final Keyspace keys;
  private final PubSub pubSub = new PubSub(MAX_HEAP_BYTES / 16);
  private final Cleaner cleaner = cleaner();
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
    memory = cleaner.register(keys, keys.disposer());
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
          "maxmemory of "
              + (maxMemoryBytes >> 20)
              + " MiB is over half of this JVM's limit of "
              + (MAX_DIRECT_BYTES >> 20)
              + " MiB on direct memory, which by default follows -Xmx; lower it, or start the JVM"
              + " with -XX:MaxDirectMemorySize="
              + twiceInMib(maxMemoryBytes)
              + "m");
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
        .info("Memory", this::memoryInfo)
        .info("Stats", this::statsInfo)
        .info("Keyspace", this::keyspaceInfo);
  }

  private static synchronized Cleaner cleaner() {
    Cleaner cleaner = sharedCleaner.get();
    if (cleaner == null) {
      cleaner = Cleaner.create();
      sharedCleaner = new WeakReference<>(cleaner);
    }
    return cleaner;
  }

  private static long twiceInMib(long bytes) {
    return 2 * ((bytes >> 20) + 1);
  }

  private Map<String, ?> memoryInfo() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("used_memory", usedMemoryBytes());
    fields.put(
        "allocator_resident",
        keys.chunks.heldBytes() + keys.sum(shard -> shard.records.buffers.usedBytes()));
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
