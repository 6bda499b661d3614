package io.reactorrdma.verbs.shm.internal.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Segments;
import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import io.reactorrdma.verbs.shm.internal.file.ShmFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A region or a memory window, as its owner and its peers map it. Native byte order.
 *
 * <pre>
 *  0  rights u32: a bit for each {@link Access}, and one for "registered"
 *  4  protection domain u32
 *  8  for a window, the key of its region u32
 * 12  1 if a region's data is not in this file, u32
 * 16  where the data starts u64: in this file, or for a window in its region's data;
 *     for data that is elsewhere, its address modulo 8
 * 24  length of the data u64
 * 32  length of the name u32; 0 unless the data is in a file that the peer may map
 * 36  the name of that file, in UTF-8: its identity, a zero byte, and its path
 * </pre>
 *
 * A peer that cannot map the data has the owner copy it, through a relay.
 */
public final class RegionFile {
  public static final int REGISTERED = 1;
  public static final int LOCAL_WRITE = 2;
  public static final int REMOTE_WRITE = 4;
  static final int REMOTE_READ = 8;
  static final int REMOTE_ATOMIC = 16;
  public static final int WINDOWS = 32;

  private static final int RIGHTS = 0;
  private static final int DOMAIN = 4;
  private static final int PARENT = 8;
  private static final int ELSEWHERE = 12;
  private static final int START = 16;
  private static final int LENGTH = 24;
  private static final int NAME_LENGTH = 32;
  private static final int NAME = 36;
  private static final int HEADER = 4096;

  final int key;
  public final long address;

  /** Null if only the owner can reach the data. */
  public final @Nullable Segments data;

  private final MappedFile file;
  private final int domain;
  private final long size;
  private final boolean window;
  private final boolean elsewhere;

  /** The file that has the data, if that is another and this object has it mapped. */
  private @Nullable MappedFile dataFile;

  /** The region of a peer's window, mapped for that window alone. */
  private @Nullable RegionFile mappedParent;

  private @Nullable ByteBuf buffer;
  private volatile boolean kept;

  /** {@code otherData} is the data of a region that is not in this file, if it is within reach. */
  private RegionFile(
      MappedFile file, int key, @Nullable RegionFile parent, @Nullable Segments otherData) {
    ByteBuffer header = file.memory;
    long start = header.getLong(START);
    this.file = file;
    this.key = key;
    this.domain = header.getInt(DOMAIN);
    this.size = header.getLong(LENGTH);
    this.window = parent != null;
    this.elsewhere = parent != null ? parent.elsewhere : header.getInt(ELSEWHERE) != 0;
    // Made up, and different for each region so that a mix-up is caught.
    long base = Integer.toUnsignedLong(key) << 31;
    if (parent != null) {
      Objects.checkFromIndexSize(start, size, parent.size);
      this.data = parent.data == null ? null : parent.data.range(start, (int) size);
      this.address = parent.address + start;
    } else if (elsewhere) {
      this.data = otherData;
      this.address = base + start;
    } else {
      Objects.checkFromIndexSize(start, size, header.capacity());
      this.data = file.bytes.range(start, (int) size);
      this.address = base;
    }
  }

  /** Creates a region whose pages are sure to be there only for its first {@code firstBytes}. */
  public static RegionFile create(Path path, int key, int domain, RegionSpec spec, int firstBytes)
      throws IOException {
    boolean huge = spec.backing() == RegionSpec.Backing.HUGE_PAGES;
    if (spec.size() > Segments.LONGEST_RANGE) {
      if (huge) {
        throw new RdmaException(
            "On shm a region on huge pages has at most 1 GiB. Use ordinary pages, or several regions");
      }
      MappedFile data = MappedFile.create(Path.of(path + ".data"), spec.size());
      return createForFile(path, key, domain, data, spec.access());
    }
    int alignment = Math.max(Math.max(HEADER, Pages.HOST.size()), spec.alignment());
    int length = (int) spec.size();
    int size = alignment + length;
    MappedFile file =
        huge
            ? MappedFile.createOnHugePages(path, size)
            : MappedFile.create(path, size, alignment + Math.min(firstBytes, length));
    int start = alignment - file.memory.alignmentOffset(0, alignment);
    file.memory.putInt(DOMAIN, domain).putLong(START, start).putLong(LENGTH, length);
    return new RegionFile(file, key, null, null);
  }

  /** Creates a region whose data is a file of its own. It closes that file, even if it fails. */
  public static RegionFile createForFile(
      Path path, int key, int domain, MappedFile data, Set<Access> access) throws IOException {
    // Only their owner's process can do atomic operations on the words of a user's file.
    boolean relayed =
        !data.ours && (access.contains(Access.REMOTE_ATOMIC) || access.contains(Access.WINDOWS));
    String name = relayed ? "" : ShmFolder.identityOf(data.path) + '\0' + data.path;
    try {
      RegionFile region = createFor(path, key, domain, data.bytes, name);
      region.dataFile = data;
      return region;
    } catch (IOException e) {
      data.close();
      throw e;
    }
  }

  /** Creates a region whose data is elsewhere, and has no name unless a peer may map it. */
  public static RegionFile createFor(Path path, int key, int domain, Segments data, String name)
      throws IOException {
    byte[] encoded = name.getBytes(UTF_8);
    int misalignment = data.segment(0).alignmentOffset(0, Long.BYTES);
    MappedFile file = MappedFile.create(path, Math.max(HEADER, NAME + encoded.length));
    file.memory.putInt(DOMAIN, domain).putLong(START, misalignment).putLong(LENGTH, data.size());
    file.memory.putInt(ELSEWHERE, 1).putInt(NAME_LENGTH, encoded.length).put(NAME, encoded);
    return new RegionFile(file, key, null, data);
  }

  /** Creates a window on this region, which like a new region has no rights yet. */
  public RegionFile createWindow(Path path, int windowKey, long offset, int length)
      throws IOException {
    MappedFile created = MappedFile.create(path, HEADER);
    created.memory.putInt(DOMAIN, domain).putInt(PARENT, key);
    created.memory.putLong(START, offset).putLong(LENGTH, length);
    return new RegionFile(created, windowKey, this, null);
  }

  /** Maps a peer's region, or with {@code mayBeWindow} also its window. */
  static RegionFile open(IntFunction<Path> paths, int key, boolean mayBeWindow) throws IOException {
    MappedFile file = MappedFile.open(paths.apply(key), HEADER);
    RegionFile parent = null;
    try {
      int parentKey = file.memory.getInt(PARENT);
      parent = parentKey != 0 && mayBeWindow ? open(paths, parentKey, false) : null;
      MappedFile data = parent == null ? openData(file.memory) : null;
      RegionFile region = new RegionFile(file, key, parent, data == null ? null : data.bytes);
      region.mappedParent = parent;
      region.dataFile = data;
      return region;
    } catch (IOException | IndexOutOfBoundsException e) {
      file.close();
      if (parent != null) {
        parent.unmap();
      }
      throw e instanceof IOException io ? io : new RdmaException(file.path + " is damaged", e);
    }
  }

  /**
   * Returns null also if the file has been moved, or this process sees other files than its owner.
   */
  private static @Nullable MappedFile openData(ByteBuffer header) {
    String[] name =
        UTF_8.decode(header.slice(NAME, header.getInt(NAME_LENGTH))).toString().split("\0", -1);
    boolean writable = (header.getInt(RIGHTS) & LOCAL_WRITE) != 0;
    try {
      return name.length == 2 && name[0].equals(ShmFolder.identityOf(Path.of(name[1])))
          ? MappedFile.openData(Path.of(name[1]), header.getLong(LENGTH), writable)
          : null;
    } catch (IOException | IllegalArgumentException outOfReach) {
      return null;
    }
  }

  /** Returns whether the data lies outside this file, so that a peer may ask for a relay. */
  public boolean isElsewhere() {
    return elsewhere;
  }

  /** Returns the data of a region that this process owns, or has been able to map. */
  public Segments bytes() {
    return requireNonNull(data);
  }

  /** Returns {@link #data} as Netty sees it. For one thread. */
  public ByteBuf buffer() {
    if (buffer == null) {
      buffer = Unpooled.wrappedBuffer(bytes().segment(0));
    }
    return buffer;
  }

  public boolean isWindow() {
    return window;
  }

  /** Returns whether a queue pair of {@code domain} may use the range with {@code right}. */
  public boolean allows(int domain, int right, long offset, int length) {
    return this.domain == domain
        && has(right)
        && offset >= 0
        && length >= 0
        && offset <= size - length;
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

  public void revoke() {
    MappedFile.INT.setVolatile(file.memory, RIGHTS, 0);
  }

  void keepAddresses() {
    kept = true;
  }

  /** Deletes the files, if they are this process's, and leaves them mapped. */
  void delete() {
    file.delete();
    if (dataFile != null) {
      dataFile.delete();
    }
  }

  /** Any thread: unmaps the files. */
  void unmap() {
    file.unmap(kept && !elsewhere);
    if (dataFile != null) {
      dataFile.unmap(kept);
    }
    if (mappedParent != null) {
      mappedParent.unmap();
    }
  }
}
