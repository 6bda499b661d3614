package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Records.NEVER;
import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

/**
 * A view of the hash under a key, valid while the key's record stays where it is. That record's
 * value is a blob with the number of fields, the memory that they take, and then the buckets.
 *
 * <p>A missing key reads as an empty hash, which exists from its first field to its last. A key of
 * another type fails at the first use, so a command can check its arguments before, as Valkey does.
 * Guarded by the lock of its shard.
 */
public final class Hash extends Table {
  private static final int SIZE = 0;
  private static final int BYTES_LOW = 4;
  private static final int BYTES_HIGH = 8;
  private static final int BUCKETS = 12;

  private final Shard shard;
  private final int keyCode;
  private final boolean wrongType;
  private int entry;

  /** Views an entry, which may be {@code NONE}, whose key has this hash code. */
  public Hash(Shard shard, int keyCode, int entry) {
    super(shard.records);
    this.shard = shard;
    this.keyCode = keyCode;
    this.entry = entry;
    this.wrongType = entry != NONE && !shard.isHash(entry);
  }

  /** Returns the record of a field, or {@code NONE}. */
  public int find(byte[] name) {
    return find(name, codeOf(name));
  }

  /** Sets all of some fields, given as names and values in turn, or none. Returns the new ones. */
  public int putAll(byte[] key, byte[]... words) {
    reserve(key, words);
    if (entry == NONE) {
      create(key, NEVER);
    }
    int before = size();
    for (int i = 0; i < words.length; i += 2) {
      put(words[i], codeOf(words[i]), words[i + 1]);
    }
    int added = size() - before;
    if (added > 0) {
      shard.touch(entry);
    }
    return added;
  }

  /** Removes a field, and the key with its last. Returns whether the field was there. */
  public boolean delete(byte[] name) {
    int field = find(name);
    if (field == NONE) {
      return false;
    }
    free(field);
    if (size() == 0) {
      shard.remove(entry);
      entry = NONE;
    }
    return true;
  }

  /** Adds the missing key, with no fields. */
  void create(byte[] key, long expiresAtMs) {
    int length = (int) lengthFor(1);
    entry = shard.add(Records.HASH, key, keyCode, length, expiresAtMs);
    records.zero(entry, 0, length);
  }

  /** Returns the memory that the records of the fields take. */
  long fieldBytes() {
    return (long) get(BYTES_HIGH) << 32 | Integer.toUnsignedLong(get(BYTES_LOW));
  }

  void put(byte[] name, int code, byte[] value) {
    int field = find(name, code);
    long before = sizeOf(field);
    if (field == NONE) {
      field = records.create(Records.FIELD, name, code, keyCode, value.length, NEVER);
      add(field);
    } else {
      field = records.resize(field, value.length, NEVER);
    }
    records.write(field, 0, value, value.length);
    addFieldBytes(sizeOf(field) - before);
  }

  /** Takes out a field that is there, and frees it. */
  void free(int field) {
    addFieldBytes(-sizeOf(field));
    remove(field);
    records.free(field);
  }

  long sizeOf(int field) {
    return field == NONE
        ? 0
        : Records.sizeOf(Records.FIELD, records.keyLength(field), records.valueLength(field));
  }

  @Override
  public int size() {
    return get(SIZE);
  }

  @Override
  void setSize(int size) {
    set(SIZE, size);
  }

  @Override
  int buckets() {
    return entry == NONE || wrongType ? 1 : (records.valueLength(entry) - BUCKETS) / 4;
  }

  @Override
  void setBuckets(int buckets) {
    records.blobs.resize(records.valueBlob(entry), (int) lengthFor(buckets));
  }

  @Override
  int head(int bucket) {
    return get(BUCKETS + 4 * bucket);
  }

  @Override
  void setHead(int bucket, int record) {
    set(BUCKETS + 4 * bucket, record);
  }

  private void reserve(byte[] key, byte[][] words) {
    long fieldBytes = fieldBytes();
    long count = size();
    for (int i = 0; i < words.length; i += 2) {
      int old = find(words[i]);
      long size = Records.sizeOf(Records.FIELD, words[i].length, words[i + 1].length);
      fieldBytes += Math.max(0, size - sizeOf(old));
      count += old == NONE ? 1 : 0;
    }
    long buckets = Math.max(bucketsFor(count), buckets());
    long own = Records.sizeOf(Records.HASH, key.length, lengthFor(buckets));
    shard.reserve(entry, KeyTable.LONE_KEY_BYTES + own + fieldBytes);
  }

  private void addFieldBytes(long change) {
    if (change != 0) {
      long bytes = fieldBytes() + change;
      set(BYTES_LOW, (int) bytes);
      set(BYTES_HIGH, (int) (bytes >>> 32));
    }
  }

  private int get(int position) {
    if (wrongType) {
      throw Shard.wrongType();
    }
    return entry == NONE ? 0 : records.blobs.getInt(records.valueBlob(entry), position);
  }

  private void set(int position, int value) {
    records.blobs.putInt(records.valueBlob(entry), position, value);
  }

  private int codeOf(byte[] name) {
    return (int) shard.hasher.hash(name);
  }

  /** Returns the length of the blob that holds this many buckets. */
  private static long lengthFor(long buckets) {
    return BUCKETS + 4 * buckets;
  }
}
