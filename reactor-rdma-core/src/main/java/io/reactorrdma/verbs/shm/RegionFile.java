package io.reactorrdma.verbs.shm;

import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Set;

/**
 * A region, as its owner and its peers map it. Native byte order.
 *
 * <pre>
 *    0  rights u32, a bit for each {@link Access} and one for "registered"
 *    4  protection domain u32
 * 4096  the data
 * </pre>
 */
final class RegionFile {
  static final int REGISTERED = 1;
  static final int LOCAL_WRITE = 2;
  static final int REMOTE_WRITE = 4;
  static final int REMOTE_READ = 8;

  private static final int RIGHTS = 0;
  private static final int DOMAIN = 4;
  private static final int DATA = 4096;

  final int key;
  final ByteBuffer data;

  private final MappedFile file;
  private final int domain;

  private RegionFile(MappedFile file, int key) {
    this.file = file;
    this.key = key;
    this.data = file.memory.slice(DATA, file.memory.capacity() - DATA);
    this.domain = file.memory.getInt(DOMAIN);
  }

  static RegionFile create(Path path, int key, int domain, int length, Set<Access> access)
      throws IOException {
    int rights = REGISTERED;
    for (Access right : access) {
      rights |=
          switch (right) {
            case LOCAL_WRITE -> LOCAL_WRITE;
            case REMOTE_WRITE -> LOCAL_WRITE | REMOTE_WRITE;
            case REMOTE_READ -> REMOTE_READ;
          };
    }
    MappedFile file = MappedFile.create(path, Math.addExact(DATA, length));
    file.memory.putInt(DOMAIN, domain);
    MappedFile.INT.setVolatile(file.memory, RIGHTS, rights);
    return new RegionFile(file, key);
  }

  static RegionFile open(Path path, int key) throws IOException {
    return new RegionFile(MappedFile.open(path, DATA), key);
  }

  /** Returns a made-up address, different for each region so that a mix-up is caught. */
  long address() {
    return (Integer.toUnsignedLong(key) << 31) + DATA;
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

  void revoke() {
    MappedFile.INT.setVolatile(file.memory, RIGHTS, 0);
  }

  void close() {
    file.close();
  }
}
