package io.reactorrdma.server.cache;

import io.reactorrdma.resp.RespValue;
import org.jspecify.annotations.Nullable;

/** The fields of a hash. Guarded by the lock of its shard. */
final class Hash {
  private static final int OVERHEAD = 96;
  private static final int FIELD_OVERHEAD = 96;

  static final class Field extends Table.Node<Field> {
    RespValue value;

    Field(byte[] name, int hash, RespValue value) {
      super(name, hash);
      this.value = value;
    }
  }

  final Table<Field> table = new Table<>();
  private final SipHash hasher;
  private long bytes = OVERHEAD;

  Hash(SipHash hasher) {
    this.hasher = hasher;
  }

  long bytes() {
    return bytes;
  }

  @Nullable RespValue get(byte[] name) {
    Field field = table.get(name, (int) hasher.hash(name));
    return field == null ? null : field.value;
  }

  /** Returns how much {@link #put} would add to {@link #bytes}, if anything. */
  long growth(byte[] name, byte[] value) {
    RespValue old = get(name);
    return old == null ? sizeOf(name, value) : Math.max(0, value.length - old.asBytes().length);
  }

  /** Returns whether the field is new. */
  boolean put(byte[] name, byte[] value) {
    int hash = (int) hasher.hash(name);
    Field field = table.get(name, hash);
    if (field == null) {
      table.add(new Field(name, hash, RespValue.bulk(value)));
      bytes += sizeOf(name, value);
    } else {
      bytes += value.length - field.value.asBytes().length;
      field.value = RespValue.bulk(value);
    }
    return field == null;
  }

  /** Returns whether the field was there. */
  boolean remove(byte[] name) {
    Field field = table.get(name, (int) hasher.hash(name));
    if (field != null) {
      table.remove(field);
      bytes -= sizeOf(name, field.value.asBytes());
    }
    return field != null;
  }

  private static long sizeOf(byte[] name, byte[] value) {
    return (long) FIELD_OVERHEAD + name.length + value.length;
  }
}
