package io.reactorrdma.verbs.shm.internal.queue;

import io.reactorrdma.verbs.shm.internal.file.MappedFile;
import io.reactorrdma.verbs.shm.internal.file.WakePipe;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Says which of a completion queue's queue pairs have news, as its owner and all its senders map
 * it. Native byte order. Opened and closed by the control thread, and otherwise thread-safe.
 *
 * <pre>
 *  0  arming u32: 0 while the owner is awake, else a number that differs each time    owner writes
 *  8  summary u64: bit i says that word i may have marks                senders set, owner takes
 * 16  64 words u64: a bit for each slot                                 senders set, owner takes
 * </pre>
 *
 * A sender marks and then reads the arming, and the owner arms and then takes the marks. So either
 * the mark is found or the owner is woken. No sender clears the arming, since one that stopped
 * before its wake-up would leave the others unheard.
 */
final class ReadyFile {
  static final int SLOTS = Long.SIZE * Long.SIZE;
  static final int AWAKE = 0;

  private static final VarHandle INT = MappedFile.INT;
  private static final VarHandle LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int ARMING = 0;
  private static final int SUMMARY = 8;
  private static final int WORDS = 16;
  private static final int SIZE = WORDS + SLOTS / Byte.SIZE;

  /** Null where there can be none, and a connection's socket then wakes the owner. */
  final @Nullable WakePipe pipe;

  private final MappedFile file;
  private final ByteBuffer memory;

  /** The last arming for which this process has woken the owner. */
  private final AtomicInteger answered = new AtomicInteger();

  private ReadyFile(MappedFile file) {
    this.file = file;
    this.memory = file.memory;
    this.pipe = WakePipe.beside(file);
  }

  static ReadyFile create(Path path) throws IOException {
    return new ReadyFile(MappedFile.create(path, SIZE));
  }

  static ReadyFile open(Path path) throws IOException {
    return new ReadyFile(MappedFile.open(path, SIZE));
  }

  /** Marks a slot, and returns false if the caller must still wake the owner. */
  boolean mark(int slot) {
    int word = (slot & (SLOTS - 1)) / Long.SIZE;
    set(WORDS + word * Long.BYTES, 1L << slot);
    set(SUMMARY, 1L << word);
    int arming = (int) INT.getVolatile(memory, ARMING);
    return arming == AWAKE || answered.getAndSet(arming) == arming || (pipe != null && pipe.wake());
  }

  private void set(int at, long bit) {
    long unused = (long) LONG.getAndBitwiseOr(memory, at, bit);
  }

  void arm(int arming) {
    INT.setVolatile(memory, ARMING, arming);
  }

  /** Takes all marks, and reports their slots. */
  void takeMarks(IntConsumer onSlot) {
    if ((long) LONG.getVolatile(memory, SUMMARY) == 0) {
      return;
    }
    for (long words = take(SUMMARY); words != 0; words &= words - 1) {
      int word = Long.numberOfTrailingZeros(words);
      for (long bits = take(WORDS + word * Long.BYTES); bits != 0; bits &= bits - 1) {
        onSlot.accept(word * Long.SIZE + Long.numberOfTrailingZeros(bits));
      }
    }
  }

  private long take(int at) {
    return (long) LONG.getAndSet(memory, at, 0L);
  }

  void close() {
    if (pipe != null) {
      pipe.close();
    }
    file.close();
  }
}
