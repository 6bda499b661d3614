package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Segments;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A file of any size that holds a region's data and nothing else: the user's own, or one for a
 * region of over 1 GiB. Opened and closed by the control thread.
 */
final class DataFile {
  final Path path;
  final Segments bytes;

  /** Whether the library made the file, so that nobody cuts it short. */
  final boolean ours;

  private final List<Mapping> mappings = new ArrayList<>();

  private DataFile(Path path, FileChannel file, long size, boolean writable, boolean ours)
      throws IOException {
    this.path = path;
    this.ours = ours;
    MapMode mode = writable ? MapMode.READ_WRITE : MapMode.READ_ONLY;
    Segments.Mapper mapper =
        (offset, length) -> {
          Mapping mapping = Mapping.of(file, mode, offset, length);
          mappings.add(mapping);
          return mapping.memory();
        };
    try {
      this.bytes = ours ? Segments.map(size, mapper) : Segments.mapFile(size, mapper, writable);
    } catch (IOException e) {
      mappings.forEach(mapping -> mapping.unmap(false));
      throw e;
    }
  }

  /** Creates a zeroed file, which {@link #delete} deletes. */
  static DataFile create(Path path, long size) throws IOException {
    return MappedFile.createZeroed(path, size, file -> new DataFile(path, file, size, true, true));
  }

  static DataFile open(Path path, long size, boolean writable) throws IOException {
    Set<StandardOpenOption> options =
        writable
            ? Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE)
            : Set.of(StandardOpenOption.READ);
    try (FileChannel file = FileChannel.open(path, options)) {
      if (file.size() < size) {
        throw new RdmaException(path + " has become shorter than " + size + " bytes");
      }
      return new DataFile(path, file, size, writable, false);
    }
  }

  /** Returns text that tells this file from another that has taken its path. */
  static String identityOf(Path path) throws IOException {
    return String.valueOf(Files.readAttributes(path, BasicFileAttributes.class).fileKey());
  }

  /**
   * Deletes the file if the library made it, and returns the mappings, which are still in place.
   */
  List<Mapping> delete() {
    if (ours) {
      ShmFolder.remove(path);
    }
    return mappings;
  }
}
