package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.server.cache.internal.storage.Slots.NONE;

/**
 * A view of the fields of one hash, valid while the hash's record stays where it is. The record's
 * value is a blob with the number of fields, the memory that they take, and then the buckets.
 * Guarded by the lock of its shard.
 */
final class FieldTable extends Table {
  private static final int SIZE = 0;
  private static final int BYTES_LOW = 4;
  private static final int BYTES_HIGH = 8;
  private static final int BUCKETS = 12;

  /** The length of the blob of a hash with no fields. All its bytes are zero. */
  static final int EMPTY_LENGTH = (int) lengthFor(1);

  private final Blobs blobs;
  private final int owner;

  FieldTable(Records records, int owner) {
    super(records);
    this.blobs = records.blobs;
    this.owner = owner;
  }

  /** Returns the length of the blob that holds this many buckets. */
  static long lengthFor(long buckets) {
    return BUCKETS + 4 * buckets;
  }

  /** Returns the memory that the records of the fields take. */
  long fieldBytes() {
    return (long) get(BYTES_HIGH) << 32 | Integer.toUnsignedLong(get(BYTES_LOW));
  }

  /** Sets a field, and returns whether it is new. */
  boolean put(byte[] name, int hash, byte[] value) {
    int field = find(name, hash);
    boolean isNew = field == NONE;
    long before = isNew ? 0 : sizeOf(field);
    if (isNew) {
      int ownerHash = records.hash(owner);
      field = records.create(Records.FIELD, name, hash, ownerHash, value.length, Records.NEVER);
      add(field);
    } else {
      field = records.resize(field, value.length, Records.NEVER);
    }
    records.write(field, 0, value, value.length);
    addFieldBytes(sizeOf(field) - before);
    return isNew;
  }

  /** Removes a field that is there, and frees it. */
  void delete(int field) {
    addFieldBytes(-sizeOf(field));
    remove(field);
    records.free(field);
  }

  long sizeOf(int field) {
    return Records.sizeOf(Records.FIELD, records.keyLength(field), records.valueLength(field));
  }

  @Override
  int size() {
    return get(SIZE);
  }

  @Override
  void setSize(int size) {
    set(SIZE, size);
  }

  @Override
  int buckets() {
    return (records.valueLength(owner) - BUCKETS) / 4;
  }

  @Override
  void setBuckets(int buckets) {
    blobs.resize(records.valueBlob(owner), (int) lengthFor(buckets));
  }

  @Override
  int head(int bucket) {
    return get(BUCKETS + 4 * bucket);
  }

  @Override
  void setHead(int bucket, int record) {
    set(BUCKETS + 4 * bucket, record);
  }

  private void addFieldBytes(long change) {
    if (change != 0) {
      long bytes = fieldBytes() + change;
      set(BYTES_LOW, (int) bytes);
      set(BYTES_HIGH, (int) (bytes >>> 32));
    }
  }

  private int get(int position) {
    return blobs.getInt(records.valueBlob(owner), position);
  }

  private void set(int position, int value) {
    blobs.putInt(records.valueBlob(owner), position, value);
  }
}
