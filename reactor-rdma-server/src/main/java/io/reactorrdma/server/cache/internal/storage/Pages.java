package io.reactorrdma.server.cache.internal.storage;

import io.reactorrdma.server.cache.internal.storage.Chunks.Chunk;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The pages of one shard, and all access to their bytes. A page keeps its number while its bytes
 * move: the last page fills the place of one that is freed, so only the last chunk has unused room.
 *
 * <p>An address is a page's number and a multiple of 8 bytes within that page. There is no page 0,
 * so no address is 0. A freed page leads to no memory, and every access is checked by its buffer,
 * so a wrong address can throw but cannot crash the JVM. Guarded by the lock of its shard.
 */
final class Pages {
  static final int BYTES = 8192;

  /** What one shard may hold. Its addresses reach a little further, to 32 GiB. */
  static final long MAX_TOTAL_BYTES = 30L << 30;

  private static final int OFFSET_BITS = 10;
  private static final int PER_CHUNK = Chunks.BYTES / BYTES;
  private static final int INITIAL_CAPACITY = 32;

  private final Chunks source;
  private final List<Chunk> chunks = new ArrayList<>();

  // Where each page is, by its number.
  private ByteBuffer[] memory = new ByteBuffer[INITIAL_CAPACITY];
  private int[] start = new int[INITIAL_CAPACITY];
  private int[] position = new int[INITIAL_CAPACITY];

  /** The first {@code count} are the pages in use, by position. The rest are numbers to reuse. */
  private int[] numbers = new int[INITIAL_CAPACITY];

  private int count;
  private int highestNumber;

  Pages(Chunks source) {
    this.source = source;
  }

  static int address(int page, int offset) {
    return page << OFFSET_BITS | offset >>> 3;
  }

  static int pageOf(int address) {
    return address >>> OFFSET_BITS;
  }

  int count() {
    return count;
  }

  /** Returns the number of a page, whose bytes are whatever they were last. */
  int allocate() {
    if (count == chunks.size() * PER_CHUNK) {
      chunks.add(source.take());
    }
    if (count == highestNumber) {
      if (highestNumber + 1 == numbers.length) {
        grow();
      }
      numbers[count] = ++highestNumber;
    }
    int page = numbers[count];
    place(page, count++);
    return page;
  }

  @SuppressWarnings("NullAway") // The memory of a page that is not in use is null.
  void free(int page) {
    int last = numbers[--count];
    if (last != page) {
      memory[page].put(start[page], memory[last], start[last], BYTES);
      place(last, position[page]);
      numbers[count] = page;
    }
    memory[page] = null;
    if (count % PER_CHUNK == 0) {
      source.give(chunks.remove(chunks.size() - 1));
    }
  }

  /** Frees every page. */
  void clear() {
    Arrays.fill(memory, null);
    count = 0;
    highestNumber = 0;
    while (!chunks.isEmpty()) {
      source.give(chunks.remove(chunks.size() - 1));
    }
  }

  /** Returns the buffer that holds an address. It may be used only until a page is next freed. */
  ByteBuffer memory(int address) {
    return memory[pageOf(address)];
  }

  /** Returns where an address is in its {@link #memory}. */
  int index(int address) {
    return start[pageOf(address)] + ((address & ((1 << OFFSET_BITS) - 1)) << 3);
  }

  int getInt(int address, int offset) {
    return memory(address).getInt(index(address) + offset);
  }

  void putInt(int address, int offset, int value) {
    memory(address).putInt(index(address) + offset, value);
  }

  long getLong(int address, int offset) {
    return memory(address).getLong(index(address) + offset);
  }

  void putLong(int address, int offset, long value) {
    memory(address).putLong(index(address) + offset, value);
  }

  void get(int address, int offset, byte[] into, int from, int length) {
    memory(address).get(index(address) + offset, into, from, length);
  }

  void put(int address, int offset, byte[] bytes, int from, int length) {
    memory(address).put(index(address) + offset, bytes, from, length);
  }

  void copy(int from, int to, int length) {
    memory(to).put(index(to), memory(from), index(from), length);
  }

  private void place(int page, int at) {
    memory[page] = chunks.get(at / PER_CHUNK).memory();
    start[page] = at % PER_CHUNK * BYTES;
    position[page] = at;
    numbers[at] = page;
  }

  private void grow() {
    int capacity = 2 * numbers.length;
    memory = Arrays.copyOf(memory, capacity);
    start = Arrays.copyOf(start, capacity);
    position = Arrays.copyOf(position, capacity);
    numbers = Arrays.copyOf(numbers, capacity);
  }
}
