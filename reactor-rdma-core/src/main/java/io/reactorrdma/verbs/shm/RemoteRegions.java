package io.reactorrdma.verbs.shm;

import io.netty.channel.EventLoop;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.reactorrdma.verbs.internal.Loops;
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
final class RemoteRegions {
  private static final Logger log = LoggerFactory.getLogger(RemoteRegions.class);
  private static final int MAX_MAPPED = 1024;

  final EventLoop control;

  private final EventLoop loop;

  private final IntFunction<Path> paths;
  private final Runnable onLoaded;

  private final IntObjectMap<RegionFile> usable = new IntObjectHashMap<>();
  private final Set<Integer> loading = new HashSet<>();
  private @Nullable Integer missingKey;

  // The control thread's.
  private final Set<RegionFile> mapped = new HashSet<>();
  private boolean closed;

  RemoteRegions(EventLoop loop, EventLoop control, IntFunction<Path> paths, Runnable onLoaded) {
    this.loop = loop;
    this.control = control;
    this.paths = paths;
    this.onLoaded = onLoaded;
  }

  /** Returns the region, or null if it is being loaded or {@linkplain #isMissing is missing}. */
  @Nullable RegionFile find(int key) {
    RegionFile region = usable.get(key);
    if (region == null && !isMissing(key) && loading.add(key)) {
      makeRoom();
      control.execute(() -> load(key));
    }
    return region;
  }

  /** Starts loading, unless busy with two already: the key comes from the peer. */
  void prefetch(int key) {
    if (!usable.containsKey(key) && loading.size() < 2) {
      find(key);
    }
  }

  boolean isMissing(int key) {
    return missingKey != null && missingKey == key;
  }

  /** Lets go of regions that the peer has closed, whose pages our mapping would keep in use. */
  private void makeRoom() {
    for (RegionFile region : List.copyOf(usable.values())) {
      if (!region.has(RegionFile.REGISTERED) || usable.size() >= MAX_MAPPED) {
        usable.remove(region.key);
        control.execute(() -> unmap(region));
      }
    }
  }

  private void load(int key) {
    if (closed) {
      return;
    }
    try {
      RegionFile region = RegionFile.open(paths, key);
      mapped.add(region);
      finishLoading(key, () -> usable.put(key, region));
    } catch (IOException e) {
      if (!(e instanceof NoSuchFileException)) {
        log.warn("Cannot map a peer's memory", e);
      }
      finishLoading(key, () -> missingKey = key);
    }
  }

  private void finishLoading(int key, Runnable record) {
    Loops.offer(
        loop,
        () -> {
          loading.remove(key);
          record.run();
          onLoaded.run();
        });
  }

  private void unmap(RegionFile region) {
    if (mapped.remove(region)) {
      region.close();
    }
  }

  /** Control thread: unmaps everything. */
  void close() {
    closed = true;
    mapped.forEach(RegionFile::close);
    mapped.clear();
  }
}
