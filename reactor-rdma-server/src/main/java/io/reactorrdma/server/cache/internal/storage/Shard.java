package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Records.NEVER;
import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.resp.RespException;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * A part of the keys, with its own memory and its counts. An entry is the address of a key's
 * record, and is valid until {@link #settle}, or until a method returns another in its place.
 *
 * <p>Callers hold its monitor, and call {@link #settle} before they let go of it after a change.
 */
public final class Shard {
  public static final int DATABASES = 16;

  /** The top bits of a key's hash code hold its database, so one table serves all sixteen. */
  static final int DATABASE_SHIFT = 28;

  private static final int SWEEP_STEP = 128;

  public final Records records;
  final KeyTable table;
  final SipHash hasher;
  public final int[] keys = new int[DATABASES];
  public final int[] keysWithExpiry = new int[DATABASES];
  public long hits;
  public long misses;
  public long expired;
  public long evicted;

  private final Pages pages;
  private final Slots slots;
  private final Budget budget;
  private final Runnable onExpiry;
  private final boolean direct;

  /** What this shard has added to the budget. */
  private long chargedBytes;

  private long sweepCursor;
  private boolean disposed;

  /** Creates an empty shard, which calls {@code onExpiry} whenever a key gains an expiry. */
  Shard(Chunks chunks, Budget budget, SipHash hasher, Runnable onExpiry) {
    this.pages = new Pages(chunks);
    this.slots = new Slots(pages, this::moved);
    this.records = new Records(pages, slots);
    this.table = new KeyTable(pages, records);
    this.budget = budget;
    this.hasher = hasher;
    this.onExpiry = onExpiry;
    this.direct = chunks.mayBeDirect();
  }

  /** Returns the most memory that a key with a string of this length takes in pages. */
  public static long sizeOf(byte[] key, long valueLength) {
    return KeyTable.LONE_KEY_BYTES + Records.sizeOf(Records.STRING, key.length, valueLength);
  }

  /** Returns the most memory that an entry takes, or would take under a key of another length. */
  public long sizeOf(int entry, int keyLength) {
    long fields = isHash(entry) ? fields(entry).fieldBytes() : 0;
    int length = records.valueLength(entry);
    long own =
        records.isInBuffer(entry)
            ? Records.sizeWithBuffer(keyLength, length)
            : Records.sizeOf(records.kind(entry), keyLength, length);
    return KeyTable.LONE_KEY_BYTES + own + fields;
  }

  /** Returns the live entry for a key, marked as used, or {@code NONE}. */
  public int find(byte[] key, int hash) {
    if (disposed) {
      throw new RespException("ERR the cache has been disposed of");
    }
    int entry = table.find(key, hash);
    if (entry == NONE) {
      return NONE;
    } else if (records.isExpired(entry)) {
      remove(entry);
      expired++;
      return NONE;
    }
    records.setStamp(entry, budget.clock());
    return entry;
  }

  /** Visits the other entries in the page of an entry. */
  void forEachBeside(int entry, IntConsumer visitor) {
    slots.forEachBeside(
        entry,
        slot -> {
          if (records.isRecord(slot) && records.kind(slot) != Records.FIELD) {
            visitor.accept(slot);
          }
        });
  }

  public int database(int entry) {
    return records.hash(entry) >>> DATABASE_SHIFT;
  }

  public boolean isHash(int entry) {
    return records.kind(entry) == Records.HASH;
  }

  public String type(int entry) {
    return isHash(entry) ? "hash" : "string";
  }

  /** Returns the length of a string, which is 0 for {@code NONE}. Fails for another type. */
  public int stringLength(int entry) {
    if (entry != NONE && isHash(entry)) {
      throw wrongType();
    }
    return entry == NONE ? 0 : records.valueLength(entry);
  }

  /** Returns when an entry, which may be {@code NONE}, expires. */
  public long expiresAtMs(int entry) {
    return entry == NONE ? NEVER : records.expiresAtMs(entry);
  }

  Hash fields(int entry) {
    return new Hash(this, records.hash(entry), entry);
  }

  /**
   * Prepares for an entry, which may be {@code NONE}, to take {@code size} bytes. A command calls
   * this before it changes anything, since it may be refused, or be run again after eviction.
   */
  public void reserve(int entry, long size) {
    budget.checkFits(size);
    if (size > Budget.SMALL_WRITE_BYTES && entry != NONE) {
      // As the newest key, it is not evicted to make its own room.
      touch(entry);
      claim(size - sizeOf(entry, records.keyLength(entry)));
    } else {
      claim(size);
    }
  }

  /** As {@link #reserve}, for a command that has checked its size and knows its growth. */
  public void claim(long growth) {
    checkAddressable(growth);
    if (growth > Budget.SMALL_WRITE_BYTES) {
      budget.claim(growth);
      chargedBytes += growth;
    }
  }

  public void checkAddressable(long growth) {
    if (slots.usedBytes() + growth > Pages.MAX_TOTAL_BYTES) {
      throw Budget.tooLarge(growth, "a 64th part of the keys cannot pass 30 GiB; use more keys");
    }
  }

  /** Stores a string in place of {@code old}, which may be {@code NONE}. */
  public void putString(int old, byte[] key, int hash, byte[] value, long expiresAtMs) {
    records.write(replace(old, key, hash, value.length, expiresAtMs), 0, value, value.length);
  }

  /**
   * Stores a copy of a large string in place of {@code old}: in a buffer if there is room for one,
   * and otherwise in pages. A buffer is up to an eighth larger than what was reserved, so none is
   * used by a command whose {@code commandBytes} are over half of the cache.
   */
  public void putLargeString(
      int old, byte[] key, int hash, ByteBuf value, long expiresAtMs, long commandBytes) {
    if (old != NONE) {
      // First, so that the new value can have the room of the old.
      remove(old);
    }
    ByteBuf copy =
        direct && commandBytes <= budget.maxBytes / 2 ? ValueBuffers.tryCopy(value) : null;
    if (copy == null) {
      records.write(add(Records.STRING, key, hash, value.readableBytes(), expiresAtMs), value);
      return;
    }
    try {
      addBuffer(key, hash, copy, expiresAtMs);
    } finally {
      copy.release();
    }
  }

  /**
   * Reserves room and writes part of a string, which is made or lengthened with zeros as needed. A
   * string in a buffer moves to pages, since a reply may be reading it. Returns the new length.
   */
  public int overwrite(int entry, byte[] key, int hash, int offset, byte[] part) {
    int oldLength = stringLength(entry);
    int length = Math.max(oldLength, offset + part.length);
    reserve(entry, sizeOf(key, length));
    ByteBuf old =
        entry != NONE && records.isInBuffer(entry) ? records.valueBuffer(entry).retain() : null;
    try {
      int edited = replace(entry, key, hash, length, expiresAtMs(entry));
      if (old != null) {
        records.write(edited, old);
      }
      records.zero(edited, oldLength, offset);
      records.write(edited, offset, part, part.length);
      return length;
    } finally {
      ReferenceCountUtil.release(old);
    }
  }

  /** Adds a key that is not there, whose value is undefined bytes, and returns its entry. */
  int add(int kind, byte[] key, int hash, int valueLength, long expiresAtMs) {
    int entry = records.create(kind, key, hash, budget.tick(), valueLength, expiresAtMs);
    table.add(entry);
    keys[hash >>> DATABASE_SHIFT]++;
    countExpiry(entry, NEVER, expiresAtMs);
    return entry;
  }

  /** Adds a key that is not there, and retains its value, which came from {@link ValueBuffers}. */
  void addBuffer(byte[] key, int hash, ByteBuf value, long expiresAtMs) {
    records.setBuffer(add(Records.STRING, key, hash, Records.POINTER_BYTES, expiresAtMs), value);
  }

  /** Changes the length of a string, and its expiry, and returns its entry. */
  int resize(int entry, int valueLength, long expiresAtMs) {
    long oldExpiry = records.expiresAtMs(entry);
    if (valueLength != records.valueLength(entry)) {
      touch(entry);
    } else if (oldExpiry == expiresAtMs) {
      return entry;
    }
    int resized = records.resize(entry, valueLength, expiresAtMs);
    countExpiry(resized, oldExpiry, expiresAtMs);
    return resized;
  }

  /** Sets or clears the expiry of a string or a hash. The entry may move. */
  public void expireAt(int entry, long timeMs) {
    resize(entry, records.valueLength(entry), timeMs);
  }

  /** Marks an entry as newer than every other. */
  public void touch(int entry) {
    records.setStamp(entry, budget.tick());
  }

  public void remove(int entry) {
    countExpiry(entry, records.expiresAtMs(entry), NEVER);
    keys[database(entry)]--;
    if (isHash(entry)) {
      fields(entry).forEach(records::free);
    }
    table.remove(entry);
    records.free(entry);
  }

  /** Frees the pages that removals have emptied. Every entry may move. */
  void compact() {
    slots.compact();
  }

  /** Ends a command: compacts, and brings the budget up to date. */
  void settle() {
    slots.compact();
    long bytes = slots.usedBytes() + table.usedBytes() + records.buffers.usedBytes();
    if (bytes != chargedBytes) {
      budget.charge(bytes - chargedBytes);
      chargedBytes = bytes;
    }
  }

  /** Drops every key, since an error, such as a full heap, may have left a change half done. */
  void abandon() {
    evicted += table.size();
    clear();
  }

  public void clear() {
    table.clear();
    slots.clear();
    pages.clear();
    records.buffers.clear();
    Arrays.fill(keys, 0);
    Arrays.fill(keysWithExpiry, 0);
  }

  public void clear(int database) {
    if (keys[database] == table.size()) {
      clear();
    }
    for (long cursor = 0; keys[database] > 0 && cursor < Table.END; ) {
      cursor = removeSome(cursor, entry -> database(entry) == database);
    }
  }

  /** Frees all memory, and refuses every later command. */
  synchronized void dispose() {
    disposed = true;
    clear();
    settle();
  }

  boolean hasExpiries() {
    return Arrays.stream(keysWithExpiry).anyMatch(count -> count > 0);
  }

  /** Removes the expired keys among the next few, and tells whether they were many. */
  boolean sweep() {
    int before = table.size();
    sweepCursor = removeSome(sweepCursor, records::isExpired) % Table.END;
    int removed = before - table.size();
    expired += removed;
    return removed >= SWEEP_STEP / 10;
  }

  /** Returns a string in pages in place of {@code old}, whose bytes stay only if it was one. */
  private int replace(int old, byte[] key, int hash, int length, long expiresAtMs) {
    if (old != NONE && !isHash(old) && !records.isInBuffer(old)) {
      return resize(old, length, expiresAtMs);
    } else if (old != NONE) {
      remove(old);
    }
    return add(Records.STRING, key, hash, length, expiresAtMs);
  }

  private long removeSome(long cursor, IntPredicate condition) {
    IntStream.Builder seen = IntStream.builder();
    long next = table.scan(cursor, SWEEP_STEP, seen);
    seen.build().filter(condition).forEach(this::remove);
    return next;
  }

  private void countExpiry(int entry, long before, long after) {
    if (before == NEVER && after != NEVER) {
      keysWithExpiry[database(entry)]++;
      onExpiry.run();
    } else if (before != NEVER && after == NEVER) {
      keysWithExpiry[database(entry)]--;
    }
  }

  private void moved(int from, int to) {
    if (!records.isRecord(to)) {
      records.blobs.moved(to);
      return;
    }
    records.moved(to);
    if (records.kind(to) != Records.FIELD) {
      table.relink(records.hash(to), from, to);
      return;
    }
    // A field knows its hash by code and not by address, so that moving a hash touches no field.
    int code = records.stamp(to);
    int owner = table.first(code);
    while (records.hash(owner) != code
        || !isHash(owner)
        || !fields(owner).relink(records.hash(to), from, to)) {
      owner = records.next(owner);
    }
  }

  static RespException wrongType() {
    return new RespException("WRONGTYPE Operation against a key holding the wrong kind of value");
  }
}
