package io.reactorrdma.verbs.shm.internal.file;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.reactorrdma.internal.memory.NativeMemory;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Segments;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A file of any size, mapped into memory. Each mapping counts against {@link ProcessLimit#MAPPINGS}
 * until it is undone. Opened and closed by the control thread.
 */
public final class MappedFile {
  public static final VarHandle INT =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(64 * 1024);

  /** Who made a file, and how it may be used. */
  private enum Kind {
    OWN,
    PEERS,
    /** A region's data, which another program may cut short. */
    DATA,
    READ_ONLY_DATA
  }

  public final Path path;
  public final Segments bytes;

  /** The bytes of a file of under 2 GiB, in native byte order. */
  public final ByteBuffer memory;

  /** Whether this process made the file, and so deletes it. */
  public final boolean ours;

  private final List<NativeMemory> mappings = new ArrayList<>(1);

  private MappedFile(Path path, FileChannel file, long size, Kind kind) throws IOException {
    this.path = path;
    this.ours = kind == Kind.OWN;
    MapMode mode = kind == Kind.READ_ONLY_DATA ? MapMode.READ_ONLY : MapMode.READ_WRITE;
    Segments.Mapper mapper =
        (offset, length) -> {
          NativeMemory mapping = NativeMemory.map(file, mode, offset, length);
          ProcessLimit.MAPPINGS.add(1);
          mappings.add(mapping);
          return mapping.buffer;
        };
    try {
      this.bytes =
          ours || kind == Kind.PEERS
              ? Segments.map(size, mapper)
              : Segments.mapFile(size, mapper, kind == Kind.DATA);
    } catch (IOException e) {
      unmap(false);
      throw e;
    }
    this.memory = bytes.segment(0).duplicate().order(ByteOrder.nativeOrder());
  }

  /** Creates a zeroed file. */
  public static MappedFile create(Path path, long size) throws IOException {
    return create(path, size, size);
  }

  /**
   * Creates a zeroed file, of which only the first {@code claimed} bytes are sure of their pages.
   */
  public static MappedFile create(Path path, long size, long claimed) throws IOException {
    try (FileChannel file = createOwnerOnly(path)) {
      // Writing claims the pages now. In a sparse file, a full disk would be a crash later.
      while (file.position() < claimed) {
        file.write(ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), claimed - file.position())));
      }
      // Mapping extends the file, and claims nothing.
      return new MappedFile(path, file, size, Kind.OWN);
    } catch (IOException e) {
      if (!(e instanceof FileAlreadyExistsException)) {
        ShmFolder.remove(path);
      }
      throw new RdmaException(
          "Cannot allocate %d bytes of shared memory (%s). Free space there (Docker: --shm-size), lower windowMemory, or name another folder with -D%s"
              .formatted(claimed, e, ShmFolder.ROOT_PROPERTY),
          e);
    }
  }

  /** Creates the file in a hugetlbfs mount, and {@code path} as a link to it. */
  public static MappedFile createOnHugePages(Path path, int size) throws IOException {
    try {
      Path mount =
          Files.readAllLines(Path.of("/proc/mounts")).stream()
              .map(line -> line.split(" ", -1))
              .filter(fields -> fields[2].equals("hugetlbfs"))
              .map(fields -> Path.of(fields[1]))
              .filter(Files::isWritable)
              .findFirst()
              .orElseThrow(() -> new IOException("no writable hugetlbfs is mounted"));
      long page = Files.getFileStore(mount).getBlockSize();
      Path process = requireNonNull(path.getParent()).getFileName();
      Path target = mount.resolve("reactor-rdma-" + process + "-" + path.getFileName());
      Files.createSymbolicLink(path, target);
      try (FileChannel file = createOwnerOnly(target)) {
        // Here it is mapping that claims the pages.
        int wholePages = Math.toIntExact((size + page - 1) / page * page);
        return new MappedFile(path, file, wholePages, Kind.OWN);
      }
    } catch (IOException | ArithmeticException e) {
      ShmFolder.remove(path);
      throw new RdmaException(
          "Cannot allocate %d bytes of huge pages (%s). Reserve them with 'sysctl vm.nr_hugepages=N', and mount hugetlbfs"
              .formatted(size, e.getMessage()),
          e);
    }
  }

  private static FileChannel createOwnerOnly(Path path) throws IOException {
    return FileChannel.open(
        path,
        Set.of(CREATE_NEW, READ, WRITE),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  /** Maps the whole of a peer's file. */
  public static MappedFile open(Path path, int minimumSize) throws IOException {
    try (FileChannel file = FileChannel.open(path, READ, WRITE)) {
      long size = file.size();
      if (size < minimumSize || size > Integer.MAX_VALUE) {
        throw new RdmaException(path + " is damaged: it has " + size + " bytes");
      }
      return new MappedFile(path, file, size, Kind.PEERS);
    }
  }

  /** Maps the start of a file that holds a region's data and nothing else. */
  public static MappedFile openData(Path path, long size, boolean writable) throws IOException {
    try (FileChannel file = FileChannel.open(path, writable ? Set.of(READ, WRITE) : Set.of(READ))) {
      if (file.size() < size) {
        throw new RdmaException(path + " has become shorter than " + size + " bytes");
      }
      return new MappedFile(path, file, size, writable ? Kind.DATA : Kind.READ_ONLY_DATA);
    }
  }

  /** Deletes the file if this process made it, and leaves it mapped. */
  public void delete() {
    if (ours) {
      ShmFolder.remove(path);
    }
  }

  /**
   * Any thread: unmaps, after which touching the memory crashes the JVM. If a user may hold a
   * buffer of it, the pages go now and the addresses after that buffer.
   */
  public void unmap(boolean exposed) {
    for (NativeMemory mapping : mappings) {
      ProcessLimit.MAPPINGS.add(-1);
      if (exposed) {
        if (ShmLibrary.load()) {
          ShmLibrary.blank(ShmLibrary.address(mapping.buffer), mapping.buffer.capacity());
        }
        mapping.freeWhenUnreachable();
      } else {
        mapping.free();
      }
    }
  }

  public void close() {
    delete();
    unmap(false);
  }
}
