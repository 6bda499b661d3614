package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A shared receive queue, as its owner and all its senders map it. Native byte order.
 *
 * <pre>
 * 128  receives posted u32     owner writes
 * 256  receives taken u32      senders race to raise it
 * 384  receive wanted u32      senders set, owner takes
 * 512  a power of two of {@link Receive}s
 * </pre>
 */
final class SharedQueueFile {
  private static final VarHandle INT = MappedFile.INT;
  private static final int POSTED = 128;
  private static final int TAKEN = 256;
  private static final int WANTED = 384;
  private static final int RECEIVES = 512;

  private final MappedFile file;
  private final ByteBuffer memory;
  private final int mask;

  private SharedQueueFile(MappedFile file) {
    this.file = file;
    this.memory = file.memory;
    this.mask = Integer.highestOneBit((memory.capacity() - RECEIVES) / Receive.BYTES) - 1;
  }

  static SharedQueueFile create(Path path, int depth) throws IOException {
    return new SharedQueueFile(
        MappedFile.create(path, RECEIVES + Integer.highestOneBit(2 * depth - 1) * Receive.BYTES));
  }

  static SharedQueueFile open(Path path) throws IOException {
    return new SharedQueueFile(MappedFile.open(path, RECEIVES + Receive.BYTES));
  }

  void put(int count, int key, int offset, int length, int ticket) {
    Receive.write(memory, RECEIVES + (count & mask) * Receive.BYTES, key, offset, length, ticket);
  }

  /** Publishes the count, and returns whether a sender is waiting for it. */
  boolean publishPosted(int count) {
    INT.setVolatile(memory, POSTED, count);
    return (int) INT.getAndSet(memory, WANTED, 0) != 0;
  }

  int taken() {
    return (int) INT.getVolatile(memory, TAKEN);
  }

  /** Takes the oldest receive. If there is none, asks to be told of the next and returns false. */
  boolean take(Receive into) {
    for (boolean asked = false; ; ) {
      int taken = taken();
      if (taken != (int) INT.getVolatile(memory, POSTED)) {
        into.read(memory, RECEIVES + (taken & mask) * Receive.BYTES);
        if (INT.compareAndSet(memory, TAKEN, taken, taken + 1)) {
          return true;
        }
        asked = false;
      } else if (asked) {
        return false;
      } else {
        INT.setVolatile(memory, WANTED, 1);
        asked = true;
      }
    }
  }

  void close() {
    file.close();
  }
}
