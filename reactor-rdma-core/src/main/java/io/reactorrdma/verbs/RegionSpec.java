package io.reactorrdma.verbs;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What memory to register. It is immutable: each method that changes something returns a copy. Of
 * {@link #onHugePages}, {@link #onDemand} and {@link #persistentIn}, the last one called counts.
 */
public final class RegionSpec {
  private static final long MAX_SIZE = 1L << 44;
  private static final int MAX_ALIGNMENT = 1 << 29;

  /** Where the pages come from. */
  public enum Backing {
    /** Ordinary pages, which stay in memory while they are registered. This is the default. */
    PINNED,
    /** Pinned huge pages. See {@link RegionSpec#onHugePages()}. */
    HUGE_PAGES,
    /** Pages that the device faults in when it needs them. See {@link RegionSpec#onDemand()}. */
    ON_DEMAND,
    /** A file on persistent memory. See {@link RegionSpec#persistentIn}. */
    PERSISTENT
  }

  private final long length;
  private final Set<Access> access;
  private final int alignment;
  private final Backing backing;
  private final @Nullable Path file;

  private RegionSpec(
      long length, Set<Access> access, int alignment, Backing backing, @Nullable Path file) {
    this.length = length;
    this.access = access;
    this.alignment = alignment;
    this.backing = backing;
    this.file = file;
  }

  /**
   * Returns a spec for ordinary pinned memory, aligned to a page. With no rights, the memory can
   * only be the source of sends and writes.
   *
   * @throws IllegalArgumentException if the size is not from 1 byte to 16 TiB
   */
  public static RegionSpec of(long size, Access... access) {
    if (size < 1 || size > MAX_SIZE) {
      throw new IllegalArgumentException("A region has from 1 byte to 16 TiB, not " + size);
    }
    Set<Access> rights = EnumSet.noneOf(Access.class);
    for (Access right : access) {
      rights.add(right);
      if (right == Access.REMOTE_WRITE || right == Access.REMOTE_ATOMIC) {
        rights.add(Access.LOCAL_WRITE);
      }
    }
    return new RegionSpec(size, Collections.unmodifiableSet(rights), 1, Backing.PINNED, null);
  }

  /**
   * Puts the first byte at a multiple of {@code bytes}.
   *
   * @throws IllegalArgumentException if that is not a power of two up to 512 MiB
   */
  public RegionSpec alignedTo(int bytes) {
    if (Integer.bitCount(bytes) != 1 || bytes < 0 || bytes > MAX_ALIGNMENT) {
      throw new IllegalArgumentException(
          "Alignment must be a power of two up to 512 MiB, not " + bytes);
    }
    return new RegionSpec(length, access, bytes, backing, file);
  }

  /** Uses huge pages, which must have been reserved. It never falls back to small ones. */
  public RegionSpec onHugePages() {
    return new RegionSpec(length, access, alignment, Backing.HUGE_PAGES, null);
  }

  /** Pins nothing, and lets the device fault pages in. Registering fails if it cannot. */
  public RegionSpec onDemand() {
    return new RegionSpec(length, access, alignment, Backing.ON_DEMAND, null);
  }

  /**
   * Maps the start of an existing file on persistent memory (DAX), keeping its contents, and makes
   * the region's descriptor declare persistence. Use it only where the platform makes a write
   * durable once a later read has returned: with DDIO off, or with eADR.
   */
  public RegionSpec persistentIn(Path file) {
    return new RegionSpec(
        length, access, alignment, Backing.PERSISTENT, requireNonNull(file, "file"));
  }

  /** Returns the length in bytes. */
  public long size() {
    return length;
  }

  /** Returns the rights asked for, with those that they imply. */
  public Set<Access> access() {
    return access;
  }

  /** Returns the alignment asked for with {@link #alignedTo}, in bytes, or 1 if none was. */
  public int alignment() {
    return alignment;
  }

  /** Returns where the pages come from. */
  public Backing backing() {
    return backing;
  }

  /** Returns the file of a persistent region, and otherwise null. */
  public @Nullable Path file() {
    return file;
  }
}
