package io.reactorrdma.server.cache.internal.storage;

import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The layout of a record: a slot that holds a key and its value, or a field of a hash and its
 * value. A record is named by its address.
 *
 * <pre>
 *  0  the kind, the flags, and how many bytes the key and the value take in this slot
 *  4  the next record in its bucket
 *  8  the hash code of the key
 * 12  the stamp: for a key, when it was last used; for a field, the hash code of its key
 * 16  the key, or the root of a blob that holds a long one
 *     the value, or the root of a blob that holds a long one or the buckets of a hash, or
 *     the handle of a buffer that holds a large string
 *     the time of expiry, if there is one
 * </pre>
 *
 * <p>Guarded by the lock of its shard.
 */
public final class Records {
  /** The expiry of a key that has none. */
  public static final long NEVER = -1;

  // The kinds. Their low two bits differ from a blob's.
  static final int STRING = 1;
  static final int FIELD = 2;
  static final int HASH = 5;

  private static final int KIND_MASK = 7;
  private static final int EXPIRES = 1 << 3;
  private static final int KEY_IN_BLOB = 1 << 4;
  private static final int VALUE_IN_BLOB = 1 << 5;
  private static final int VALUE_IN_BUFFER = 1 << 6;
  private static final int KEY_SHIFT = 8;
  private static final int VALUE_SHIFT = 20;
  private static final int LENGTH_MASK = 0xfff;

  private static final int NEXT = 4;
  private static final int HASH_CODE = 8;
  private static final int STAMP = 12;
  private static final int KEY = 16;

  private static final int MAX_INLINE_KEY = 480;
  private static final int MAX_INLINE_VALUE = Slots.MAX_BYTES - KEY - MAX_INLINE_KEY - Long.BYTES;
  static final int POINTER_BYTES = 4;
  private static final byte[] ZEROS = new byte[8192];
  private static final int COPY_STEP_BYTES = 16 * 1024;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  final Blobs blobs;
  public final ValueBuffers buffers = new ValueBuffers();
  private final Pages pages;
  private final Slots slots;

  Records(Pages pages, Slots slots) {
    this.pages = pages;
    this.slots = slots;
    this.blobs = new Blobs(pages, slots);
  }

  /** Returns the memory that a record takes with its blobs, counting an expiry for any key. */
  static long sizeOf(int kind, int keyLength, long valueLength) {
    int shape = shape(kind, keyLength, valueLength, kind != FIELD);
    return Slots.sizeOf(slotBytes(shape))
        + ((shape & KEY_IN_BLOB) == 0 ? 0 : Blobs.sizeOf(keyLength))
        + ((shape & VALUE_IN_BLOB) == 0 ? 0 : Blobs.sizeOf(valueLength));
  }

  /** As {@link #sizeOf}, for a string in a buffer. */
  static long sizeWithBuffer(int keyLength, int valueLength) {
    return sizeOf(STRING, keyLength, POINTER_BYTES) + ValueBuffers.sizeOf(valueLength);
  }

  /** Makes a record that is in no table yet, and whose value is undefined bytes. */
  int create(int kind, byte[] key, int hash, int stamp, int valueLength, long expiresAtMs) {
    int shape = shape(kind, key.length, valueLength, expiresAtMs != NEVER);
    int record = slots.allocate(slotBytes(shape));
    setShape(record, shape, expiresAtMs);
    pages.putInt(record, HASH_CODE, hash);
    setStamp(record, stamp);
    if ((shape & KEY_IN_BLOB) == 0) {
      pages.put(record, KEY, key, 0, key.length);
    } else {
      blobs.create(record, KEY, key.length);
      blobs.write(pages.getInt(record, KEY), 0, key, 0, key.length);
    }
    if ((shape & VALUE_IN_BLOB) != 0) {
      blobs.create(record, valueOffset(shape), valueLength);
    }
    return record;
  }

  /** Retains a buffer as the value of a string that was made {@link #POINTER_BYTES} long. */
  void setBuffer(int record, ByteBuf value) {
    int shape = shape(record);
    pages.putInt(record, valueOffset(shape), buffers.add(value));
    pages.putInt(record, 0, shape | VALUE_IN_BUFFER);
  }

  /** Frees a record that is in no table, with its blobs. */
  void free(int record) {
    int shape = shape(record);
    if ((shape & KEY_IN_BLOB) != 0) {
      blobs.free(pages.getInt(record, KEY));
    }
    if ((shape & VALUE_IN_BLOB) != 0) {
      blobs.free(valueBlob(record));
    } else if ((shape & VALUE_IN_BUFFER) != 0) {
      buffers.remove(pages.getInt(record, valueOffset(shape)));
    }
    slots.free(record);
  }

  /**
   * Changes the length of the value and the expiry of a record that is in a table. The bytes that
   * stay are kept, and new ones are undefined. A value in a buffer must keep its length.
   *
   * @return the record's address, which may have changed
   */
  int resize(int record, int valueLength, long expiresAtMs) {
    int old = shape(record);
    if ((old & VALUE_IN_BUFFER) != 0) {
      int timed = expiresAtMs == NEVER ? old & ~EXPIRES : old | EXPIRES;
      return setShape(slots.resize(record, slotBytes(timed)), timed, expiresAtMs);
    }
    int shape = shape(old & KIND_MASK, keyLength(record), valueLength, expiresAtMs != NEVER);
    boolean inBlob = (shape & VALUE_IN_BLOB) != 0;
    if (inBlob == ((old & VALUE_IN_BLOB) != 0)) {
      if (inBlob) {
        blobs.resize(valueBlob(record), valueLength);
      }
      return setShape(slots.resize(record, slotBytes(shape)), shape, expiresAtMs);
    }
    byte[] kept = new byte[Math.min(valueLength, valueLength(record))];
    read(record, 0, kept);
    if (!inBlob) {
      blobs.free(valueBlob(record));
      pages.putInt(record, 0, old & ~VALUE_IN_BLOB);
    }
    int resized = setShape(slots.resize(record, slotBytes(shape)), shape, expiresAtMs);
    if (inBlob) {
      blobs.create(resized, valueOffset(shape), valueLength);
    }
    write(resized, 0, kept, kept.length);
    return resized;
  }

  /** Tells the blobs of a record that it has moved to this address. */
  void moved(int record) {
    int shape = shape(record);
    if ((shape & KEY_IN_BLOB) != 0) {
      blobs.setHolder(pages.getInt(record, KEY), record);
    }
    if ((shape & VALUE_IN_BLOB) != 0) {
      blobs.setHolder(valueBlob(record), record);
    }
  }

  /** Tells whether a slot is a record, and not a node of a blob. */
  boolean isRecord(int slot) {
    return (shape(slot) & 3) != Blobs.TAG;
  }

  int kind(int record) {
    return shape(record) & KIND_MASK;
  }

  int next(int record) {
    return pages.getInt(record, NEXT);
  }

  void setNext(int record, int next) {
    pages.putInt(record, NEXT, next);
  }

  int hash(int record) {
    return pages.getInt(record, HASH_CODE);
  }

  int stamp(int record) {
    return pages.getInt(record, STAMP);
  }

  void setStamp(int record, int stamp) {
    pages.putInt(record, STAMP, stamp);
  }

  long expiresAtMs(int record) {
    int shape = shape(record);
    return (shape & EXPIRES) == 0 ? NEVER : pages.getLong(record, slotBytes(shape) - Long.BYTES);
  }

  public boolean isExpired(int record) {
    long timeMs = expiresAtMs(record);
    return timeMs != NEVER && timeMs < System.currentTimeMillis();
  }

  public int keyLength(int record) {
    int shape = shape(record);
    return (shape & KEY_IN_BLOB) == 0 ? keyBytes(shape) : blobs.length(pages.getInt(record, KEY));
  }

  /** Copies the key to an array of its length, and returns that array. */
  public byte[] readKey(int record, byte[] into) {
    if ((shape(record) & KEY_IN_BLOB) == 0) {
      pages.get(record, KEY, into, 0, into.length);
    } else {
      blobs.read(pages.getInt(record, KEY), 0, into, 0, into.length);
    }
    return into;
  }

  boolean hasKey(int record, byte[] key) {
    if (keyLength(record) != key.length) {
      return false;
    } else if (key.length > MAX_INLINE_KEY) {
      return blobEquals(pages.getInt(record, KEY), key);
    }
    ByteBuffer memory = pages.memory(record);
    int start = pages.index(record) + KEY;
    int i = 0;
    for (; i + Long.BYTES <= key.length; i += Long.BYTES) {
      if (memory.getLong(start + i) != (long) LONGS.get(key, i)) {
        return false;
      }
    }
    for (; i < key.length; i++) {
      if (memory.get(start + i) != key[i]) {
        return false;
      }
    }
    return true;
  }

  public int valueLength(int record) {
    int shape = shape(record);
    if ((shape & VALUE_IN_BUFFER) != 0) {
      return valueBuffer(record).readableBytes();
    }
    return (shape & VALUE_IN_BLOB) == 0 ? shape >>> VALUE_SHIFT : blobs.length(valueBlob(record));
  }

  public boolean isInBuffer(int record) {
    return (shape(record) & VALUE_IN_BUFFER) != 0;
  }

  /** Returns a value that {@link #isInBuffer}, without retaining it. It must not be changed. */
  public ByteBuf valueBuffer(int record) {
    return buffers.get(pages.getInt(record, valueOffset(shape(record))));
  }

  /** Returns the root of the blob of a hash, or of a long value. */
  int valueBlob(int record) {
    return pages.getInt(record, valueOffset(shape(record)));
  }

  /** Fills an array with the value's bytes from a position on, and returns that array. */
  public byte[] read(int record, int position, byte[] into) {
    read(record, position, into, into.length);
    return into;
  }

  void read(int record, int position, byte[] into, int length) {
    int shape = shape(record);
    if ((shape & VALUE_IN_BUFFER) != 0) {
      valueBuffer(record).getBytes(position, into, 0, length);
    } else if ((shape & VALUE_IN_BLOB) == 0) {
      pages.get(record, valueOffset(shape) + position, into, 0, length);
    } else {
      blobs.read(valueBlob(record), position, into, 0, length);
    }
  }

  /**
   * Writes the first {@code length} of some bytes at a position within a value that is not in a
   * buffer.
   */
  void write(int record, int position, byte[] bytes, int length) {
    int shape = shape(record);
    if ((shape & VALUE_IN_BLOB) == 0) {
      pages.put(record, valueOffset(shape) + position, bytes, 0, length);
    } else {
      blobs.write(valueBlob(record), position, bytes, 0, length);
    }
  }

  /** Writes a buffer's readable bytes at the start of a value that is not in a buffer. */
  void write(int record, ByteBuf bytes) {
    byte[] part = new byte[COPY_STEP_BYTES];
    for (int position = 0; position < bytes.readableBytes(); position += part.length) {
      int length = Math.min(part.length, bytes.readableBytes() - position);
      bytes.getBytes(bytes.readerIndex() + position, part, 0, length);
      write(record, position, part, length);
    }
  }

  /** Writes zeros over part of the value. */
  void zero(int record, int from, int to) {
    for (int position = from; position < to; position += ZEROS.length) {
      write(record, position, ZEROS, Math.min(ZEROS.length, to - position));
    }
  }

  private boolean blobEquals(int root, byte[] bytes) {
    byte[] part = new byte[Math.min(bytes.length, Slots.MAX_BYTES)];
    for (int position = 0; position < bytes.length; position += part.length) {
      int length = Math.min(part.length, bytes.length - position);
      blobs.read(root, position, part, 0, length);
      if (!Arrays.equals(part, 0, length, bytes, position, position + length)) {
        return false;
      }
    }
    return true;
  }

  private int shape(int record) {
    return pages.getInt(record, 0);
  }

  private int setShape(int record, int shape, long expiresAtMs) {
    pages.putInt(record, 0, shape);
    if (expiresAtMs != NEVER) {
      pages.putLong(record, slotBytes(shape) - Long.BYTES, expiresAtMs);
    }
    return record;
  }

  private static int shape(int kind, int keyLength, long valueLength, boolean expires) {
    int key =
        keyLength > MAX_INLINE_KEY
            ? KEY_IN_BLOB | POINTER_BYTES << KEY_SHIFT
            : keyLength << KEY_SHIFT;
    int value =
        kind == HASH || valueLength > MAX_INLINE_VALUE
            ? VALUE_IN_BLOB | POINTER_BYTES << VALUE_SHIFT
            : (int) valueLength << VALUE_SHIFT;
    return kind | key | value | (expires ? EXPIRES : 0);
  }

  private static int keyBytes(int shape) {
    return (shape >>> KEY_SHIFT) & LENGTH_MASK;
  }

  private static int valueOffset(int shape) {
    return KEY + keyBytes(shape);
  }

  private static int slotBytes(int shape) {
    return valueOffset(shape) + (shape >>> VALUE_SHIFT) + ((shape & EXPIRES) == 0 ? 0 : Long.BYTES);
  }
}
