package io.reactorrdma.verbs.internal;

import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;

/** Regions and queue pairs that may be used together. Close it after them. */
public interface ProtectionDomain {
  /**
   * Lets a card store bytes in any order in the later regions that no peer can address, which on
   * some hosts is needed for line rate. Their bytes may then be read only after a completion.
   */
  default void relaxOrdering() {}

  /** Allocates zeroed memory and registers it. */
  Region allocate(RegionSpec spec) throws IOException;

  /**
   * As {@link #allocate(RegionSpec)}, but the bytes after {@code firstBytes} may have no pages, and
   * nobody may touch them until {@link Region#claimFrom} has succeeded.
   */
  default Region allocate(RegionSpec spec, int firstBytes) throws IOException {
    return allocate(spec);
  }

  /** Registers direct memory that the caller owns, and keeps valid until the region is closed. */
  Region register(Segments memory, Set<Access> access) throws IOException;

  /** Maps the first {@code size} bytes of a file and registers them, for writing if asked to. */
  Region map(Path file, long size, Set<Access> access) throws IOException;

  /** Makes a window for part of a region. It works once a BIND_WINDOW request has named both. */
  Window allocateWindow(Region region, long offset, int length, Set<Access> access)
      throws IOException;

  SharedReceiveQueue createSharedReceiveQueue(int depth) throws IOException;

  void close();
}
