package io.reactorrdma.internal.memory;

import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The kernel's page sizes, in which memory is pinned. A page has 4 KiB on x86-64, and 4, 16 or 64
 * KiB on arm64. The first use reads files, so keep it off event loops. Immutable.
 *
 * @param size the bytes in an ordinary page
 * @param hugeSize the bytes in a huge page of the default size
 */
public record Pages(int size, int hugeSize) {
  /**
   * This host's. Where there is no {@code /proc}, nothing is pinned and the usual sizes will do.
   */
  public static final Pages HOST = read(Path.of("/proc"));

  static Pages read(Path proc) {
    return new Pages(
        firstSize(proc.resolve("self/smaps"), "MMUPageSize:", 4096),
        firstSize(proc.resolve("meminfo"), "Hugepagesize:", 2 << 20));
  }

  private static int firstSize(Path file, String label, int otherwise) {
    // Not UTF-8: smaps has the names of files, which may be any bytes.
    try (Stream<String> lines = Files.lines(file, StandardCharsets.ISO_8859_1)) {
      return lines
          .filter(line -> line.startsWith(label))
          .findFirst()
          .map(line -> (int) Math.min(1 << 30, 1024 * Long.parseLong(line.replaceAll("\\D", ""))))
          .orElse(otherwise);
    } catch (IOException | UncheckedIOException absent) {
      return otherwise;
    }
  }

  /** Returns the bytes of the whole pages that a region takes. */
  public long mapped(RegionSpec spec) {
    long unit = spec.backing() == RegionSpec.Backing.HUGE_PAGES ? hugeSize : size;
    return (spec.size() + unit - 1) / unit * unit;
  }

  /** Returns what the kernel charges to the memlock limit for a region. */
  public long pinned(RegionSpec spec) {
    boolean onDemand = spec.backing() == RegionSpec.Backing.ON_DEMAND || isOnDaxFileSystem(spec);
    return onDemand ? 0 : mapped(spec);
  }

  /** Returns what the kernel may charge for a buffer, which need not start at a page's start. */
  public long pinned(ByteBuffer buffer) {
    return pinned(buffer.alignmentOffset(0, size) + (long) buffer.capacity());
  }

  /** Returns the bytes of the whole pages that hold this many. */
  public long pinned(long bytes) {
    return (bytes + size - 1) / size * size;
  }

  /** Linux pins a DAX device, but not a file of a DAX file system, which is paged on demand. */
  public static boolean isOnDaxFileSystem(RegionSpec spec) {
    Path file = spec.file();
    return file != null && Files.isRegularFile(file);
  }
}
