package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A queue pair's receive queue, as its owner and the one sending peer map it. Native byte order.
 * Words with different writers sit 128 bytes apart, so that they share no cache line.
 *
 * <pre>
 *   0  depth u32 | domain u32 | failed u32 | left u32 | shared queue u32    rarely written
 *      | {@link ReadyFile} u32 | slot there u32
 * 128  news wanted u32                                    owner sets, sender takes
 * 256  receives posted u32                                owner writes
 * 384  receive wanted u32                                 sender sets, owner takes
 * 512  depth notices:  sequence u32 | ticket u24, outcome u8 | length u32 | immediate u32    sender writes
 *      depth {@link Receive}s                              owner writes
 * </pre>
 *
 * Notice i answers receive i, so the notices cannot overflow. Counts wrap at 32 bits. A queue pair
 * that draws on a {@link SharedQueueFile} has as many notices as that has receives, and no
 * receives.
 */
final class QueueFile {
  private static final VarHandle INT = MappedFile.INT;
  private static final int DEPTH = 0;
  private static final int DOMAIN = 4;
  private static final int FAILED = 8;
  private static final int LEFT = 12;
  private static final int SHARED_QUEUE = 16;
  private static final int READY_FILE = 20;
  private static final int READY_SLOT = 24;
  private static final int NEWS_WANTED = 128;
  private static final int POSTED = 256;
  private static final int RECEIVE_WANTED = 384;
  private static final int NOTICES = 512;
  private static final int ENTRY = Receive.BYTES;

  final int depth;
  final int domain;

  private final MappedFile file;
  private final ByteBuffer memory;
  private final int receives;

  private QueueFile(MappedFile file) {
    this.file = file;
    this.memory = file.memory;
    this.depth = memory.getInt(DEPTH);
    this.domain = memory.getInt(DOMAIN);
    this.receives = NOTICES + depth * ENTRY;
  }

  static QueueFile create(Path path, int depth, int domain, int sharedQueue) throws IOException {
    MappedFile file = MappedFile.create(path, size(depth, sharedQueue));
    file.memory.putInt(DEPTH, depth).putInt(DOMAIN, domain).putInt(SHARED_QUEUE, sharedQueue);
    file.memory.putInt(NEWS_WANTED, 1);
    return new QueueFile(file);
  }

  static QueueFile open(Path path) throws IOException {
    QueueFile queue = new QueueFile(MappedFile.open(path, NOTICES));
    if (queue.depth < 1 || size(queue.depth, queue.sharedQueue()) != queue.memory.capacity()) {
      queue.close();
      throw new RdmaException(path + " is damaged: its depth does not match its size");
    }
    return queue;
  }

  private static long size(int depth, int sharedQueue) {
    return NOTICES + (sharedQueue == 0 ? 2L : 1L) * depth * ENTRY;
  }

  /** Returns the number of the shared receive queue that the owner draws on, or 0. */
  int sharedQueue() {
    return memory.getInt(SHARED_QUEUE);
  }

  void offerReadyFile(int number, int slot) {
    memory.putInt(READY_SLOT, slot);
    INT.setVolatile(memory, READY_FILE, number);
  }

  /** Returns the number of the file in which the owner takes news, or 0. */
  int readyFile() {
    return (int) INT.getAcquire(memory, READY_FILE);
  }

  int readySlot() {
    return memory.getInt(READY_SLOT);
  }

  int after(int slot) {
    return slot + 1 == depth ? 0 : slot + 1;
  }

  /** Puts the owner's queue pair in the error state. The sender does so after a bad request. */
  void fail() {
    INT.setVolatile(memory, FAILED, 1);
  }

  boolean hasFailed() {
    return (int) INT.getAcquire(memory, FAILED) != 0;
  }

  /** Records that the owner is going on purpose, which tells a close from a crash. */
  void leave() {
    INT.setVolatile(memory, LEFT, 1);
  }

  boolean hasLeft() {
    return (int) INT.getAcquire(memory, LEFT) != 0;
  }

  // Each side stores its own word and then loads the other's, both with volatile order, so at
  // least one of them sees the other: either the work is found, or the wake-up is sent.

  void wantNews(boolean wanted) {
    INT.setVolatile(memory, NEWS_WANTED, wanted ? 1 : 0);
  }

  boolean takeNewsWanted() {
    return take(NEWS_WANTED) != 0;
  }

  void wantReceive() {
    INT.setVolatile(memory, RECEIVE_WANTED, 1);
  }

  boolean takeReceiveWanted() {
    return take(RECEIVE_WANTED) != 0;
  }

  private int take(int flag) {
    return (int) INT.getVolatile(memory, flag) == 0 ? 0 : (int) INT.getAndSet(memory, flag, 0);
  }

  void putReceive(int slot, int key, int offset, int length) {
    Receive.write(memory, receives + slot * ENTRY, key, offset, length, 0);
  }

  void publishPosted(int count) {
    INT.setVolatile(memory, POSTED, count);
  }

  int posted() {
    return (int) INT.getVolatile(memory, POSTED);
  }

  void getReceive(int slot, Receive into) {
    into.read(memory, receives + slot * ENTRY);
  }

  void publishNotice(int slot, int sequence, int outcome, int length, int immediate) {
    int at = NOTICES + slot * ENTRY;
    memory.putInt(at + 4, outcome).putInt(at + 8, length).putInt(at + 12, immediate);
    INT.setVolatile(memory, at, sequence);
  }

  boolean hasNotice(int slot, int sequence) {
    return (int) INT.getVolatile(memory, NOTICES + slot * ENTRY) == sequence;
  }

  int noticeOutcome(int slot) {
    return memory.getInt(NOTICES + slot * ENTRY + 4);
  }

  int noticeLength(int slot) {
    return memory.getInt(NOTICES + slot * ENTRY + 8);
  }

  int noticeImmediate(int slot) {
    return memory.getInt(NOTICES + slot * ENTRY + 12);
  }

  void close() {
    file.close();
  }
}
