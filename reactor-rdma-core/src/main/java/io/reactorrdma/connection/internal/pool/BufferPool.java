package io.reactorrdma.connection.internal.pool;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.connection.internal.budget.PinnedBudget;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.JvmMemory;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The registered memory that all rails on one device share, in a protection domain of its own.
 * Nothing in it has a remote right, so no peer can reach any of it.
 *
 * <p>Half of its limit is for blocks, in which messages arrive and foreign bytes are staged. The
 * other half is for chunks of the {@link Arena}. Registering is the control thread's work: a loop
 * that asks for what is not there yet gets null, and copies meanwhile.
 *
 * <p>Made and closed on the control thread. Any thread may call the rest while it is a member.
 */
public final class BufferPool {
  private static final Logger log = LoggerFactory.getLogger(BufferPool.class);
  private static final int BLOCKS_PER_CHUNK = 4;

  /** The pool grows when fewer blocks than this are free. */
  private static final int FREE_BLOCKS = 8;

  private static final long TRIM_SECONDS = 10;

  /** What a pool may take even where the heap could fill all the memory that there is. */
  private static final long LEAST_SHARE_BYTES = 16 << 20;

  // The keys are lists, not records: on Java 17, a record's hashCode keeps its class loaded.
  private static final Map<List<?>, BufferPool> POOLS = new ConcurrentHashMap<>();

  private record Registration(Region region, long pinnedBytes) {}

  public final ProtectionDomain domain;
  public final int blockBytes;
  private final List<?> key;
  private final EventLoop control;
  private final PinnedBudget budget;
  private final long halfBytes;

  /** The most that the blocks of all pools take together, however many cards there are. */
  private final long allBlocksBytes;

  private final boolean onSharedMemory;
  private final Chunks blocks = new Chunks();
  private final Map<Chunk, Registration> registrations = new ConcurrentHashMap<>();

  /** The arena's chunks that are being registered, or were refused since the last trim. */
  private final Set<Chunk> asked = ConcurrentHashMap.newKeySet();

  /** Set while the pool grows, and after it could not, until something changes. */
  private final AtomicBoolean growthAsked = new AtomicBoolean();

  private final AtomicInteger receivers = new AtomicInteger();
  private final AtomicInteger kept = new AtomicInteger();

  // The control thread's.
  private final Future<?> trimming;
  private long arenaBytes;
  private int members;
  private boolean warned;

  private BufferPool(
      List<?> key, VerbsProvider provider, Device device, ConnectionSettings settings)
      throws IOException {
    this.key = key;
    this.control = provider.control();
    this.budget = new PinnedBudget(provider, settings.pinnedBudget());
    this.blockBytes = device.blockBytes();
    this.onSharedMemory = device.capabilities().transport() == Capabilities.Transport.SHARED_MEMORY;
    long room = Math.min(budget.limit() / 2, provider.freeBytes() / 4);
    this.allBlocksBytes = limit(Long.MAX_VALUE, JvmMemory.besideHeapBytes());
    this.halfBytes = Math.min(Math.min(settings.bufferPool(), room), allBlocksBytes) / 2;
    this.domain = device.allocateDomain();
    domain.relaxOrdering();
    this.trimming =
        control.scheduleWithFixedDelay(this::trim, TRIM_SECONDS, TRIM_SECONDS, TimeUnit.SECONDS);
    Arena.SHARED.opened(this);
  }

  /** No limit of the JVM's covers the blocks, and a container that passes its own is killed. */
  private static long limit(long wantedBytes, long besideHeapBytes) {
    return Math.min(wantedBytes, Math.max(LEAST_SHARE_BYTES, besideHeapBytes / 4));
  }

  /** Returns how many bytes of the arena's chunks it could register. */
  long registrableBytes() {
    return halfBytes;
  }

  /** Returns whether it copies a buffer that is not the arena's. */
  boolean copiesOtherMemory() {
    return !onSharedMemory;
  }

  /** Deregisters the chunks that have been dropped, without waiting. */
  void onChunksDropped() {
    Loops.run(control, this::deregisterDropped);
  }

  /** Control thread: returns the device's pool for these settings. Then call {@link #leave}. */
  public static BufferPool join(VerbsProvider provider, Device device, ConnectionSettings settings)
      throws IOException {
    List<?> key = List.of(device, settings.bufferPool(), settings.pinnedBudget());
    BufferPool pool = POOLS.get(key);
    if (pool == null) {
      pool = new BufferPool(key, provider, device, settings);
      POOLS.put(key, pool);
    }
    pool.members++;
    pool.grow();
    return pool;
  }

  /**
   * Control thread. Buffers that handlers still hold stay readable after the last member has left,
   * and their memory is freed when they are released.
   */
  public void leave() {
    if (--members > 0) {
      return;
    }
    POOLS.remove(key);
    trimming.cancel(false);
    Arena.SHARED.closed(this);
    blocks.keepSpare(0);
    List.copyOf(registrations.keySet()).forEach(this::deregister);
    domain.close();
  }

  /** Returns a block, or null if none is free. */
  public @Nullable Span takeBlock() {
    Span block = blocks.take(blockBytes);
    if (!growthAsked.get() && isLow() && !growthAsked.getAndSet(true)) {
      control.execute(this::grow);
    }
    return block;
  }

  private boolean isLow() {
    return !blocks.hasFree((long) FREE_BLOCKS * blockBytes);
  }

  /**
   * Makes sure that a block, which a peer's process may still be writing to, is never lent again.
   */
  public void retire(Span block) {
    blocks.retire(requireNonNull(block.chunk));
    growthAsked.set(false);
  }

  /** Returns the region in which a span lies, or null if it is not registered here, or not yet. */
  public @Nullable Region regionOf(Span span) {
    Chunk chunk = span.chunk;
    if (chunk == null) {
      return null;
    }
    Registration registration = registrations.get(chunk);
    if (registration == null && chunk.portable && asked.add(chunk)) {
      control.execute(() -> register(chunk));
    }
    return registration == null ? null : registration.region();
  }

  /** Counts a lane that begins (1) or ceases (-1) to keep blocks posted. */
  public void countReceiver(int change) {
    receivers.addAndGet(change);
  }

  /** Returns how many blocks one lane may use for receives, and how many for staging. */
  public int share() {
    return Math.max(1, mostBlocks() / 4 / Math.max(1, receivers.get()));
  }

  private int mostBlocks() {
    return (int) Math.min(Integer.MAX_VALUE, halfBytes / blockBytes);
  }

  /**
   * Makes a filled block into a buffer for a handler, or returns null if handlers keep too many: a
   * quarter of all blocks for one lane, or half for all lanes together.
   *
   * @param keptByLane the lane's count, which falls again when the buffer is released
   */
  public @Nullable ByteBuf handOver(Span block, int length, AtomicInteger keptByLane) {
    if (keptByLane.get() >= mostBlocks() / 4 || kept.get() >= mostBlocks() / 2) {
      return null;
    }
    keptByLane.incrementAndGet();
    kept.incrementAndGet();
    block.onFree(
        () -> {
          keptByLane.decrementAndGet();
          kept.decrementAndGet();
        });
    return PoolAllocator.INSTANCE.wrap(block, length);
  }

  private void grow() {
    blocks.drop(chunk -> chunk.retired);
    deregisterDropped();
    RegionSpec spec = RegionSpec.of((long) BLOCKS_PER_CHUNK * blockBytes, Access.LOCAL_WRITE);
    while (members > 0 && isLow()) {
      if (POOLS.values().stream().mapToLong(pool -> pool.blocks.bytes()).sum() >= allBlocksBytes) {
        return;
      }
      Region region =
          pin(blocks.bytes() + spec.size(), Pages.HOST.pinned(spec), () -> domain.allocate(spec));
      if (region == null) {
        return;
      }
      Chunk chunk = new Chunk(region.memory(), blockBytes, false);
      chunk.retain();
      registrations.put(chunk, new Registration(region, Pages.HOST.pinned(spec)));
      blocks.add(chunk);
    }
    growthAsked.set(false);
  }

  private void register(Chunk chunk) {
    if (members == 0 || registrations.containsKey(chunk) || !chunk.tryRetain()) {
      return;
    }
    deregisterDropped();
    long cost = Pages.HOST.pinned(chunk.memory);
    Region region =
        pin(
            arenaBytes + chunk.memory.capacity(),
            cost,
            () -> domain.register(Segments.of(chunk.memory), Set.of()));
    if (region != null) {
      arenaBytes += chunk.memory.capacity();
      registrations.put(chunk, new Registration(region, cost));
      asked.remove(chunk);
    } else {
      chunk.release();
    }
  }

  /**
   * Returns null if that would pass the limit, or take the budget's last quarter from connections.
   */
  private @Nullable Region pin(long totalBytes, long cost, PinnedBudget.Maker<Region> maker) {
    if (totalBytes > halfBytes || !budget.hasRoom(cost + budget.limit() / 4)) {
      return null;
    }
    try {
      return budget.charge(cost, maker);
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      if (!warned) {
        warned = true;
        log.warn(
            "The buffer pool cannot grow, so some large messages will be copied: {}", e.toString());
      }
      return null;
    }
  }

  private void trim() {
    blocks.trim();
    Arena.SHARED.trim();
    asked.clear();
    growthAsked.set(false);
  }

  private void deregisterDropped() {
    registrations.keySet().stream()
        .filter(chunk -> chunk.dropped)
        .toList()
        .forEach(this::deregister);
  }

  private void deregister(Chunk chunk) {
    Registration registration = requireNonNull(registrations.remove(chunk));
    budget.refund(registration.pinnedBytes());
    if (chunk.portable) {
      arenaBytes -= chunk.memory.capacity();
      registration.region().close();
    } else {
      chunk.free = registration.region().deregister();
    }
    chunk.release();
  }
}
