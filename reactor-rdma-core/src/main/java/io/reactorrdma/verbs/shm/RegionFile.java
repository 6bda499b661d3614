package io.reactorrdma.verbs.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Pages;
import io.reactorrdma.verbs.internal.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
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
 *
 * Where those fields cannot say where the data is, the length is all ones, which the first release
 * refuses as damage, and these follow:
 *
 * <pre>
 * 24  where a window starts in its region's data, or else the data's address modulo 8, u64
 * 32  length of the data u64
 * 40  length of the name u32; 0 if the data is in no file
 * 44  the name of a {@link DataFile}, in UTF-8: its identity, a zero byte, and its path
 * </pre>
 *
 * A peer that cannot map the data has the owner copy it, through a {@link Relay}.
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
  private static final int LONG_START = 24;
  private static final int LONG_LENGTH = 32;
  private static final int NAME_LENGTH = 40;
  private static final int NAME = 44;
  private static final int HEADER = 4096;
  private static final int ELSEWHERE = -1;

  final int key;

  /** Null if only the owner can reach the data. */
  final @Nullable Segments data;

  private final MappedFile file;
  private final @Nullable DataFile dataFile;
  private final int domain;
  private final long address;
  private final long size;
  private final boolean window;

  /** The region of a peer's window, mapped for that window alone. */
  private @Nullable RegionFile mappedParent;

  private @Nullable ByteBuf buffer;
  private volatile boolean kept;

  /** {@code elsewhere} is the data of a region that is not in this file, if it is within reach. */
  private RegionFile(
      MappedFile file,
      int key,
      @Nullable RegionFile parent,
      @Nullable DataFile dataFile,
      @Nullable Segments elsewhere) {
    ByteBuffer header = file.memory;
    boolean here = header.getInt(LENGTH) != ELSEWHERE;
    long start = here ? header.getInt(START) : header.getLong(LONG_START);
    this.file = file;
    this.key = key;
    this.dataFile = dataFile;
    this.domain = header.getInt(DOMAIN);
    this.size = here ? header.getInt(LENGTH) : header.getLong(LONG_LENGTH);
    this.window = parent != null;
    if (parent != null) {
      this.data = parent.data == null ? null : parent.data.range(start, (int) size);
    } else {
      this.data = here ? Segments.of(header.slice((int) start, (int) size)) : elsewhere;
    }
    // Made up, and different for each region so that a mix-up is caught.
    long base = Integer.toUnsignedLong(key) << 31;
    this.address = parent != null ? parent.address + start : here ? base : base + start;
  }

  /** Creates a region whose pages are sure to be there only for its first {@code firstBytes}. */
  static RegionFile create(Path path, int key, int domain, RegionSpec spec, int firstBytes)
      throws IOException {
    boolean huge = spec.backing() == RegionSpec.Backing.HUGE_PAGES;
    if (spec.size() > Segments.LONGEST_RANGE) {
      if (huge) {
        throw new RdmaException(
            "On shm a region on huge pages has at most 1 GiB. Use ordinary pages, or several regions");
      }
      DataFile data = DataFile.create(Path.of(path + ".data"), spec.size());
      return createFor(path, key, domain, data.bytes, data, spec.access());
    }
    int alignment = Math.max(Math.max(HEADER, Pages.HOST.size()), spec.alignment());
    int length = (int) spec.size();
    int size = alignment + length;
    MappedFile file =
        huge
            ? MappedFile.createOnHugePages(path, size)
            : MappedFile.create(path, size, alignment + Math.min(firstBytes, length));
    int start = alignment - file.memory.alignmentOffset(0, alignment);
    file.memory.putInt(DOMAIN, domain).putInt(START, start).putInt(LENGTH, length);
    RegionFile region = new RegionFile(file, key, null, null, null);
    region.grant(spec.access());
    return region;
  }

  /** Creates a region whose data is elsewhere. It closes {@code dataFile}, even if it fails. */
  static RegionFile createFor(
      Path path,
      int key,
      int domain,
      Segments data,
      @Nullable DataFile dataFile,
      Set<Access> access)
      throws IOException {
    try {
      // Only their owner's process can do atomic operations on the words of a user's file.
      boolean relayed =
          dataFile != null
              && !dataFile.ours
              && (access.contains(Access.REMOTE_ATOMIC) || access.contains(Access.WINDOWS));
      byte[] name =
          (dataFile == null || relayed
                  ? ""
                  : DataFile.identityOf(dataFile.path) + '\0' + dataFile.path)
              .getBytes(UTF_8);
      int misalignment = data.segment(0).alignmentOffset(0, Long.BYTES);
      MappedFile file = MappedFile.create(path, Math.max(HEADER, NAME + name.length));
      file.memory
          .putInt(DOMAIN, domain)
          .putInt(LENGTH, ELSEWHERE)
          .putLong(LONG_START, misalignment)
          .putLong(LONG_LENGTH, data.size());
      file.memory.putInt(NAME_LENGTH, name.length).put(NAME, name);
      RegionFile region = new RegionFile(file, key, null, dataFile, data);
      region.grant(access);
      return region;
    } catch (IOException e) {
      if (dataFile != null) {
        dataFile.delete().forEach(mapping -> mapping.unmap(false));
      }
      throw e;
    }
  }

  /** Creates a window on this region, with no rights yet. */
  RegionFile createWindow(Path path, int windowKey, long offset, int length) throws IOException {
    MappedFile created = MappedFile.create(path, HEADER);
    created.memory.putInt(DOMAIN, domain).putInt(PARENT, key);
    if (isElsewhere()) {
      created
          .memory
          .putInt(LENGTH, ELSEWHERE)
          .putLong(LONG_START, offset)
          .putLong(LONG_LENGTH, length);
    } else {
      created.memory.putInt(START, (int) offset).putInt(LENGTH, length);
    }
    return new RegionFile(created, windowKey, this, null, null);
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
      DataFile data = parent == null ? openData(file.memory) : null;
      RegionFile region = new RegionFile(file, key, parent, data, data == null ? null : data.bytes);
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

  /**
   * Returns null also if the file has been moved, or this process sees other files than its owner.
   */
  private static @Nullable DataFile openData(ByteBuffer header) {
    String[] name =
        UTF_8.decode(header.slice(NAME, header.getInt(NAME_LENGTH))).toString().split("\0", -1);
    if (header.getInt(LENGTH) != ELSEWHERE || name.length != 2) {
      return null;
    }
    try {
      Path path = Path.of(name[1]);
      boolean writable = (header.getInt(RIGHTS) & LOCAL_WRITE) != 0;
      return DataFile.identityOf(path).equals(name[0])
          ? DataFile.open(path, header.getLong(LONG_LENGTH), writable)
          : null;
    } catch (IOException | IllegalArgumentException outOfReach) {
      return null;
    }
  }

  /** Returns whether the data lies outside this file, so that a peer may ask for a relay. */
  boolean isElsewhere() {
    return file.memory.getInt(LENGTH) == ELSEWHERE;
  }

  /** Returns the data of a region that this process owns, or has been able to map. */
  Segments bytes() {
    return requireNonNull(data);
  }

  long address() {
    return address;
  }

  /** Returns {@link #data} as Netty sees it. For one thread. */
  ByteBuf buffer() {
    if (buffer == null) {
      buffer = Unpooled.wrappedBuffer(bytes().segment(0));
    }
    return buffer;
  }

  boolean isWindow() {
    return window;
  }

  /** Returns whether a queue pair of {@code domain} may use the range with {@code right}. */
  boolean allows(int domain, int right, long offset, int length) {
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

  void revoke() {
    MappedFile.INT.setVolatile(file.memory, RIGHTS, 0);
  }

  void keepAddresses() {
    kept = true;
  }

  /** Deletes the files, if they are this process's. Returns what unmaps them, on any thread. */
  Runnable delete() {
    boolean dataInFile = !isElsewhere();
    Mapping own = file.delete();
    List<Mapping> others = dataFile == null ? List.of() : dataFile.delete();
    if (mappedParent != null) {
      mappedParent.close();
    }
    return () -> {
      own.unmap(kept && dataInFile);
      others.forEach(mapping -> mapping.unmap(kept));
    };
  }

  void close() {
    delete().run();
  }
}
