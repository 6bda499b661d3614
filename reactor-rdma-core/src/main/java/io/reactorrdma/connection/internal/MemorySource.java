package io.reactorrdma.connection.internal;

import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.Region;
import io.reactorrdma.verbs.internal.Segments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Memory that is about to be registered. Made and used on the control thread.
 *
 * @param pinnedBytes what registering it takes from the budget
 * @param identity equal for sources that may share one registration; null if none may
 */
public record MemorySource(long size, long pinnedBytes, @Nullable Object identity, Verb verb) {
  /** Makes the region, on the control thread or on the provider's thread for large regions. */
  public interface Verb {
    Region registerIn(ProtectionDomain domain) throws IOException;
  }

  /** Returns new memory, as the spec describes it. */
  public static MemorySource of(RegionSpec spec) {
    return new MemorySource(
        spec.size(), Pages.HOST.pinned(spec), null, domain -> domain.allocate(spec));
  }

  /**
   * Returns new memory, of which {@linkplain ProtectionDomain#allocate(RegionSpec, int) a part} is
   * usable.
   */
  public static MemorySource inSteps(RegionSpec spec, int firstBytes) {
    return new MemorySource(
        spec.size(), Pages.HOST.pinned(spec), null, domain -> domain.allocate(spec, firstBytes));
  }

  /** Returns memory of the user's. {@code identity} tells it from all other memory. */
  public static MemorySource of(Segments memory, Object identity, Set<Access> access) {
    return new MemorySource(
        memory.size(),
        Pages.HOST.pinned(memory.segment(0)),
        List.of(identity, access),
        domain -> domain.register(memory, access));
  }

  /** Returns the whole of a file, as long as it is now. */
  public static MemorySource of(Path file, Set<Access> access) throws IOException {
    Path real = file.toRealPath();
    BasicFileAttributes found = Files.readAttributes(real, BasicFileAttributes.class);
    long size = found.size();
    if (!found.isRegularFile() || size == 0) {
      throw new RdmaException(
          "Cannot register %s, which is %s. Name a regular file that already has its full length"
              .formatted(file, found.isRegularFile() ? "empty" : "not a regular file"));
    }
    // A file that was written anew may have other pages than those that a device has pinned. But
    // the time of a writable one changes by our own doing.
    Object version =
        access.contains(Access.LOCAL_WRITE) ? size : List.of(size, found.lastModifiedTime());
    return new MemorySource(
        size,
        Pages.HOST.pinned(size),
        List.of(Objects.requireNonNullElse(found.fileKey(), real), version, access),
        domain -> domain.map(real, size, access));
  }
}
