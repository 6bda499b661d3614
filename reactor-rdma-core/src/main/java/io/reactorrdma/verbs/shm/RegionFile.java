package io.reactorrdma.verbs.shm;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Pages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A region or a memory window, as its owner and its peers map it. Native byte order.
 *
 * <pre>
 *  0  rights u32: a bit for each {@link Access}, and one for "registered"
 *  4  protection domain u32
 *  8  where the data starts u32: in this file, or for a window in its region's data
 * 12  length of the data u32
 * 16  for a window, the key of its region u32
 * </pre>
 */
final class RegionFile {
  static final int REGISTERED = 1;
  static final int LOCAL_WRITE = 2;
  static final int REMOTE_WRITE = 4;
  static final int REMOTE_READ = 8;
  static final int REMOTE_ATOMIC = 16;
  static final int WINDOWS = 32;

  private static final int RIGHTS = 0;
  private static final int DOMAIN = 4;
  private static final int START = 8;
  private static final int LENGTH = 12;
  private static final int PARENT = 16;
  private static final int HEADER = 4096;

  final int key;
  final ByteBuffer data;

  private final MappedFile file;
  private final int domain;
  private final long address;

  /** The region of a peer's window, mapped for that window alone. */
  private @Nullable RegionFile mappedParent;

  private @Nullable ByteBuf buffer;

  private RegionFile(MappedFile file, int key, @Nullable RegionFile parent) {
    int start = file.memory.getInt(START);
    this.file = file;
    this.key = key;
    this.domain = file.memory.getInt(DOMAIN);
    this.data =
        (parent == null ? file.memory : parent.data).slice(start, file.memory.getInt(LENGTH));
    // Made up, and different for each region so that a mix-up is caught.
    this.address = parent == null ? Integer.toUnsignedLong(key) << 31 : parent.address + start;
  }

  static RegionFile create(Path path, int key, int domain, RegionSpec spec) throws IOException {
    int alignment = Math.max(Math.max(HEADER, Pages.HOST.size()), spec.alignment());
    int size = alignment + spec.length();
    MappedFile file =
        spec.backing() == RegionSpec.Backing.HUGE_PAGES
            ? MappedFile.createOnHugePages(path, size)
            : MappedFile.create(path, size);
    int start = alignment - file.memory.alignmentOffset(0, alignment);
    file.memory.putInt(DOMAIN, domain).putInt(START, start).putInt(LENGTH, spec.length());
    RegionFile region = new RegionFile(file, key, null);
    region.grant(spec.access());
    return region;
  }

  /** Creates a window on this region, with no rights yet. */
  RegionFile createWindow(Path path, int windowKey, int offset, int length) throws IOException {
    MappedFile window = MappedFile.create(path, HEADER);
    window
        .memory
        .putInt(DOMAIN, domain)
        .putInt(START, offset)
        .putInt(LENGTH, length)
        .putInt(PARENT, key);
    return new RegionFile(window, windowKey, this);
  }

  static RegionFile open(IntFunction<Path> paths, int key) throws IOException {
    return open(paths, key, true);
  }

  private static RegionFile open(IntFunction<Path> paths, int key, boolean mayBeWindow)
      throws IOException {
    MappedFile file = MappedFile.open(paths.apply(key), HEADER);
    RegionFile parent = null;
    try {
      int parentKey = file.memory.getInt(PARENT);
      parent = parentKey != 0 && mayBeWindow ? open(paths, parentKey, false) : null;
      RegionFile region = new RegionFile(file, key, parent);
      region.mappedParent = parent;
      return region;
    } catch (IOException | IndexOutOfBoundsException e) {
      file.close();
      if (parent != null) {
        parent.close();
      }
      throw e instanceof IOException io
          ? io
          : new RdmaException(paths.apply(key) + " is damaged", e);
    }
  }

  long address() {
    return address;
  }

  /** Returns {@link #data} as Netty sees it. For one thread. */
  ByteBuf buffer() {
    if (buffer == null) {
      buffer = Unpooled.wrappedBuffer(data);
    }
    return buffer;
  }

  boolean isWindow() {
    return mappedParent != null;
  }

  /** Returns whether a queue pair of {@code domain} may use the range with {@code right}. */
  boolean allows(int domain, int right, long offset, int length) {
    return this.domain == domain
        && has(right)
        && offset >= 0
        && length >= 0
        && offset <= data.capacity() - length;
  }

  boolean has(int right) {
    return ((int) MappedFile.INT.getAcquire(file.memory, RIGHTS) & right) != 0;
  }

  void grant(Set<Access> access) {
    int rights = REGISTERED;
    for (Access right : access) {
      rights |=
          switch (right) {
            case LOCAL_WRITE -> LOCAL_WRITE;
            case REMOTE_WRITE -> REMOTE_WRITE;
            case REMOTE_READ -> REMOTE_READ;
            case REMOTE_ATOMIC -> REMOTE_ATOMIC;
            case WINDOWS -> WINDOWS;
          };
    }
    MappedFile.INT.setVolatile(file.memory, RIGHTS, rights);
  }

  void revoke() {
    MappedFile.INT.setVolatile(file.memory, RIGHTS, 0);
  }

  void close() {
    file.close();
    if (mappedParent != null) {
      mappedParent.close();
    }
  }
}
