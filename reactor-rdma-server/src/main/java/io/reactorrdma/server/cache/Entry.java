package io.reactorrdma.server.cache;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.Arrays;

/** A key and its value. Guarded by the lock of its shard, which alone changes its fields. */
final class Entry extends Table.Node<Entry> {
  static final long NEVER = -1;

  /** The low bits of the hash hold the database, so one table serves all sixteen. */
  static final int DATABASE_MASK = 15;

  /** The entry, the headers and padding of its arrays, and its share of the buckets. */
  private static final int OVERHEAD = 128;

  /** A {@link RespValue.BulkString}, which is sent as it is; an {@link Editable}; or a Hash. */
  Object value;

  long expiresAtMs = NEVER;
  long lastUsed;
  long size;

  Entry(byte[] key, int hash, Object value) {
    super(key, hash);
    this.value = value;
  }

  static long sizeOf(byte[] key, long valueBytes) {
    return OVERHEAD + key.length + valueBytes;
  }

  static long sizeOf(byte[] key, Object value) {
    if (value instanceof RespValue.BulkString bulk) {
      return sizeOf(key, bulk.asBytes().length);
    }
    return sizeOf(key, value instanceof Hash hash ? hash.bytes() : ((Editable) value).capacity());
  }

  int database() {
    return hash & DATABASE_MASK;
  }

  boolean isExpired() {
    return expiresAtMs != NEVER && expiresAtMs < System.currentTimeMillis();
  }

  String type() {
    return value instanceof Hash ? "hash" : "string";
  }

  /** Returns the value as a reply, or fails if it is not a string. */
  RespValue string() {
    if (value instanceof RespValue.BulkString bulk) {
      return bulk;
    }
    return RespValue.bulk(range(0, stringLength()));
  }

  int stringLength() {
    if (value instanceof Hash) {
      throw wrongType();
    }
    return value instanceof Editable text ? text.length() : string().asBytes().length;
  }

  /** Returns a copy of part of a value that is known to be a string. */
  byte[] range(int from, int to) {
    byte[] bytes = value instanceof Editable text ? text.array() : string().asBytes();
    return Arrays.copyOfRange(bytes, from, to);
  }

  /** Returns the value, or fails if it is not a hash. */
  Hash fields() {
    if (value instanceof Hash fields) {
      return fields;
    }
    throw wrongType();
  }

  private static RespException wrongType() {
    return new RespException("WRONGTYPE Operation against a key holding the wrong kind of value");
  }
}
