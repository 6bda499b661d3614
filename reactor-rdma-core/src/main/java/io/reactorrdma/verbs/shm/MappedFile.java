package io.reactorrdma.verbs.shm;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A file mapped into memory. Opened and closed by the control thread. */
final class MappedFile {
  static final VarHandle INT =
      MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(64 * 1024);

  final ByteBuffer memory;

  private final Mapping mapping;
  private final @Nullable Path ownPath;

  private MappedFile(Mapping mapping, @Nullable Path ownPath) {
    this.memory = mapping.memory().order(ByteOrder.nativeOrder());
    this.mapping = mapping;
    this.ownPath = ownPath;
  }

  /** Maps a file that has just been made. */
  interface Opener<T> {
    T map(FileChannel file) throws IOException;
  }

  /** Creates a zeroed file, which {@link #close()} deletes. */
  static MappedFile create(Path path, int size) throws IOException {
    return create(path, size, size);
  }

  /**
   * Creates a zeroed file, of which only the first {@code claimed} bytes are sure of their pages.
   */
  static MappedFile create(Path path, int size, int claimed) throws IOException {
    return createZeroed(
        path,
        claimed,
        file -> {
          if (claimed < size) {
            file.write(ZEROS.slice(0, 1), size - 1L);
          }
          return new MappedFile(Mapping.of(file, size), path);
        });
  }

  static <T> T createZeroed(Path path, long size, Opener<T> opener) throws IOException {
    try (FileChannel file = createOwnerOnly(path)) {
      // Writing claims the pages now. In a sparse file, a full disk would be a crash later.
      while (file.position() < size) {
        file.write(ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), size - file.position())));
      }
      return opener.map(file);
    } catch (IOException e) {
      if (!(e instanceof FileAlreadyExistsException)) {
        ShmFolder.remove(path);
      }
      throw new RdmaException(
          "Cannot allocate %d bytes of shared memory (%s). Free space there (Docker: --shm-size),"
                  .formatted(size, e)
              + " lower windowMemory, or name another folder with -D"
              + ShmFolder.ROOT_PROPERTY,
          e);
    }
  }

  /** Creates the file in a hugetlbfs mount, and {@code path} as a link to it. */
  static MappedFile createOnHugePages(Path path, int size) throws IOException {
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
      Path target =
          mount.resolve(
              "reactor-rdma-"
                  + requireNonNull(path.getParent()).getFileName()
                  + "-"
                  + path.getFileName());
      Files.createSymbolicLink(path, target);
      try (FileChannel file = createOwnerOnly(target)) {
        // Here it is mapping that claims the pages.
        return new MappedFile(
            Mapping.of(file, Math.toIntExact((size + page - 1) / page * page)), path);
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
        Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  /** Maps a peer's file. */
  static MappedFile open(Path path, int minimumSize) throws IOException {
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      long size = file.size();
      if (size < minimumSize || size > Integer.MAX_VALUE) {
        throw new RdmaException(path + " is damaged: it has " + size + " bytes");
      }
      return new MappedFile(Mapping.of(file, (int) size), null);
    }
  }

  /** Unmaps. Touching the memory afterwards crashes the JVM. */
  void close() {
    delete().unmap(false);
  }

  /** Deletes the file if this process made it, and returns the mapping, which is still in place. */
  Mapping delete() {
    if (ownPath != null) {
      ShmFolder.remove(ownPath);
    }
    return mapping;
  }
}
