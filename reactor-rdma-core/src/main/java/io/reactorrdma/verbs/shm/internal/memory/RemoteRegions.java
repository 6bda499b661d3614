package io.reactorrdma.verbs.shm.internal.memory;

import io.netty.channel.EventLoop;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.internal.memory.ProcessLimit;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The peer's regions, mapped on first use. Mapping is the control thread's work, so a request that
 * needs it waits, as one that meets a page fault does on a device. The rest is the I/O loop's.
 */
public final class RemoteRegions {
  /** How many may always be mapped, however few mappings are left. A request needs at most two. */
  public static final int ASSURED = 2;

  private static final Logger log = LoggerFactory.getLogger(RemoteRegions.class);
  private static final int MAX_MAPPED = 1024;

  public final EventLoop control;

  private final EventLoop loop;
  private final RegionSweeper sweeper;
  private final IntFunction<Path> paths;
  private final Runnable onLoaded;

  private final IntObjectMap<RegionFile> usable = new IntObjectHashMap<>();
  private final Set<Integer> loading = new HashSet<>();

  /** Nearly always the next one too. With many connections, the map would not be in the cache. */
  private @Nullable RegionFile last;

  private @Nullable Integer missingKey;
  private boolean detached;

  // The control thread's.
  private final Set<RegionFile> mapped = new HashSet<>();
  private int promised;
  private boolean closed;

  /** Control thread. */
  public RemoteRegions(
      EventLoop loop,
      EventLoop control,
      RegionSweeper sweeper,
      IntFunction<Path> paths,
      Runnable onLoaded) {
    this.loop = loop;
    this.control = control;
    this.sweeper = sweeper;
    this.paths = paths;
    this.onLoaded = onLoaded;
    keepPromise();
    sweeper.add(this);
  }

  /** Returns the region, or null if it is being loaded or {@linkplain #isMissing is missing}. */
  public @Nullable RegionFile find(int key) {
    if (last != null && last.key == key) {
      return last;
    }
    RegionFile region = usable.get(key);
    last = region;
    if (region == null && !isMissing(key) && loading.add(key)) {
      letGo(MAX_MAPPED - 1);
      control.execute(() -> load(key));
    }
    return region;
  }

  /** Starts loading, unless busy with two already: the key comes from the peer. */
  public void prefetch(int key) {
    if (!usable.containsKey(key) && loading.size() < 2) {
      find(key);
    }
  }

  public boolean isMissing(int key) {
    return missingKey != null && missingKey == key;
  }

  /** Lets go of the regions that the peer has closed, and of any beyond this many. */
  private void letGo(int mostKept) {
    last = null;
    for (RegionFile region : List.copyOf(usable.values())) {
      if (usable.size() > mostKept || !region.has(RegionFile.REGISTERED)) {
        usable.remove(region.key);
        control.execute(() -> unmap(region));
      }
    }
  }

  /** Control thread: unmaps what the peer has closed, whose pages our mapping would keep in use. */
  void sweep() {
    for (RegionFile region : mapped) {
      if (!region.has(RegionFile.REGISTERED)) {
        onLoop(() -> letGo(MAX_MAPPED));
        return;
      }
    }
  }

  private void onLoop(Runnable task) {
    Loops.offer(
        loop,
        () -> {
          if (!detached) {
            task.run();
          }
        });
  }

  /** The loop will touch no region again, so that {@link #close} may unmap them. */
  public void detach() {
    detached = true;
  }

  private void load(int key) {
    if (closed) {
      return;
    }
    if (mapped.size() >= ASSURED && !ProcessLimit.MAPPINGS.hasRoom(1)) {
      // Near the limit a connection goes on, more slowly, in the mappings that it has.
      onLoop(
          () -> {
            letGo(0);
            control.execute(() -> load(key));
          });
      return;
    }
    try {
      RegionFile region = RegionFile.open(paths, key, true);
      mapped.add(region);
      keepPromise();
      finishLoading(key, () -> usable.put(key, region));
    } catch (IOException e) {
      if (!(e instanceof NoSuchFileException)) {
        log.warn("Cannot map a peer's memory", e);
      }
      finishLoading(key, () -> missingKey = key);
    }
  }

  private void finishLoading(int key, Runnable record) {
    onLoop(
        () -> {
          loading.remove(key);
          record.run();
          onLoaded.run();
        });
  }

  private void unmap(RegionFile region) {
    if (mapped.remove(region)) {
      region.unmap();
      keepPromise();
    }
  }

  private void keepPromise() {
    int owed = closed ? 0 : Math.max(0, ASSURED - mapped.size());
    ProcessLimit.MAPPINGS.promise(owed - promised);
    promised = owed;
  }

  /** Control thread: unmaps everything. */
  public void close() {
    closed = true;
    mapped.forEach(RegionFile::unmap);
    mapped.clear();
    keepPromise();
    sweeper.remove(this);
  }
}
