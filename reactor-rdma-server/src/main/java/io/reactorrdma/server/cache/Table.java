package io.reactorrdma.server.cache;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A hash table whose buckets are in the order of their hashes, whatever its size. A cursor is then
 * simply a hash, and a scan meets each lasting node exactly once, however the table is resized
 * meanwhile. The standard maps offer no such cursor. Guarded by the lock of its shard.
 */
final class Table<N extends Table.Node<N>> {
  /** The cursor after the last hash. */
  static final long END = 1L << 32;

  private static final int MIN_BITS = 2;

  /** What a table holds. Nodes are told apart by key and hash together. */
  abstract static class Node<N extends Node<N>> {
    final byte[] key;
    final int hash;
    @Nullable N next;

    Node(byte[] key, int hash) {
      this.key = key;
      this.hash = hash;
    }
  }

  private @Nullable N[] buckets = newBuckets(MIN_BITS);
  private int bits = MIN_BITS;
  private int size;

  int size() {
    return size;
  }

  @Nullable N get(byte[] key, int hash) {
    N node = buckets[index(hash)];
    while (node != null && (node.hash != hash || !Arrays.equals(node.key, key))) {
      node = node.next;
    }
    return node;
  }

  /** Adds a node that is not there yet. */
  void add(N node) {
    if (size >= buckets.length) {
      resize(bits + 1);
    }
    link(node);
    size++;
  }

  /** Removes a node that is there. */
  @SuppressWarnings("ReferenceEquality")
  void remove(N node) {
    int index = index(node.hash);
    if (buckets[index] == node) {
      buckets[index] = node.next;
    }
    for (N before = buckets[index]; before != null; before = before.next) {
      if (before.next == node) {
        before.next = node.next;
      }
    }
    if (--size < buckets.length / 8 && bits > MIN_BITS) {
      resize(bits - 1);
    }
  }

  /**
   * Visits whole buckets from {@code cursor} until it has met {@code count} nodes. The visitor must
   * not change the table.
   *
   * @return the next cursor, which is {@link #END} after the last bucket
   */
  long scan(long cursor, long count, Consumer<? super N> visitor) {
    int index = (int) (cursor >>> (32 - bits));
    for (long met = 0; met < count && index < buckets.length; index++) {
      for (N node = buckets[index]; node != null; node = node.next) {
        if (Integer.toUnsignedLong(node.hash) >= cursor) {
          visitor.accept(node);
          met++;
        }
      }
    }
    return (long) index << (32 - bits);
  }

  void forEach(Consumer<? super N> visitor) {
    scan(0, Long.MAX_VALUE, visitor);
  }

  private int index(int hash) {
    return hash >>> (32 - bits);
  }

  private void link(N node) {
    int index = index(node.hash);
    node.next = buckets[index];
    buckets[index] = node;
  }

  private void resize(int newBits) {
    @Nullable N[] old = buckets;
    buckets = newBuckets(newBits);
    bits = newBits;
    for (N head : old) {
      for (N node = head, next; node != null; node = next) {
        next = node.next;
        link(node);
      }
    }
  }

  @SuppressWarnings("unchecked") // The array never leaves this class, where N erases to Node.
  private N[] newBuckets(int bits) {
    return (N[]) new Node<?>[1 << bits];
  }
}
