package io.reactorrdma.server.cache.internal.storage;

/**
 * Byte arrays of any length, each a tree of slots, so that no length needs contiguous memory and
 * growing never copies more than a slot. Leaves hold the bytes, and other nodes hold the addresses
 * of up to 256 children. Every node but the last on its level is full.
 *
 * <pre>
 *  0  TAG, the level (bits 4 to 7; 0 is a leaf), and the size of the content (from bit 8)
 *  4  the slot that points at this node
 *  8  the offset of that pointer in its slot
 * 12  in a root, the length of the blob
 * 16  the content
 * </pre>
 *
 * <p>A blob is named by its root, which changes when the blob is resized or moved. The pointer in
 * its holder is kept right. Guarded by the lock of its shard.
 */
final class Blobs {
  /** The low two bits of a node's first int, which tell it from a record. */
  static final int TAG = 3;

  private static final int PARENT = 4;
  private static final int PARENT_OFFSET = 8;
  private static final int LENGTH = 12;
  private static final int CONTENT = 16;
  private static final int LEAF_BYTES = Slots.MAX_BYTES - CONTENT;
  private static final int FAN_OUT_BITS = 8;
  private static final int FAN_OUT = 1 << FAN_OUT_BITS;

  private final Pages pages;
  private final Slots slots;

  Blobs(Pages pages, Slots slots) {
    this.pages = pages;
    this.slots = slots;
  }

  /** Returns the memory that a blob of this length takes. */
  static long sizeOf(long length) {
    long nodes = Math.max(1, ceilDiv(length, LEAF_BYTES));
    long size = sizeOfLevel(nodes, LEAF_BYTES, length);
    while (nodes > 1) {
      long children = nodes;
      nodes = ceilDiv(children, FAN_OUT);
      size += sizeOfLevel(nodes, 4 * FAN_OUT, 4 * children);
    }
    return size;
  }

  /** Makes a blob of undefined bytes, and puts its root at an offset in {@code holder}. */
  void create(int holder, int offset, int length) {
    pages.putInt(build(holder, offset, levelFor(length), length), LENGTH, length);
  }

  int length(int root) {
    return pages.getInt(root, LENGTH);
  }

  /** Changes the length. The bytes that stay are kept, and new ones are undefined. */
  void resize(int root, int length) {
    int holder = pages.getInt(root, PARENT);
    int offset = pages.getInt(root, PARENT_OFFSET);
    int wanted = levelFor(length);
    int node = root;
    while (level(node) < wanted) {
      int above = newNode(holder, offset, level(node) + 1, 4);
      attach(above, CONTENT, node);
      node = above;
    }
    node = fit(node, length);
    while (level(node) > wanted) {
      int only = child(node, 0);
      slots.free(node);
      attach(holder, offset, only);
      node = only;
    }
    pages.putInt(node, LENGTH, length);
  }

  void free(int node) {
    for (int i = children(node) - 1; i >= 0; i--) {
      free(child(node, i));
    }
    slots.free(node);
  }

  void read(int root, int position, byte[] into, int from, int length) {
    for (int done = 0, part; done < length; done += part) {
      int within = (position + done) % LEAF_BYTES;
      part = Math.min(length - done, LEAF_BYTES - within);
      pages.get(leaf(root, position + done), CONTENT + within, into, from + done, part);
    }
  }

  void write(int root, int position, byte[] bytes, int from, int length) {
    for (int done = 0, part; done < length; done += part) {
      int within = (position + done) % LEAF_BYTES;
      part = Math.min(length - done, LEAF_BYTES - within);
      pages.put(leaf(root, position + done), CONTENT + within, bytes, from + done, part);
    }
  }

  /** Reads an int whose position is a multiple of 4, and which therefore lies in one leaf. */
  int getInt(int root, int position) {
    return pages.getInt(leaf(root, position), CONTENT + position % LEAF_BYTES);
  }

  void putInt(int root, int position, int value) {
    pages.putInt(leaf(root, position), CONTENT + position % LEAF_BYTES, value);
  }

  /** Corrects the parent and the children of a node that has moved to this address. */
  void moved(int node) {
    pages.putInt(pages.getInt(node, PARENT), pages.getInt(node, PARENT_OFFSET), node);
    for (int i = children(node) - 1; i >= 0; i--) {
      setHolder(child(node, i), node);
    }
  }

  /** Tells a node that the slot which points at it has moved. */
  void setHolder(int node, int holder) {
    pages.putInt(node, PARENT, holder);
  }

  private int leaf(int root, int position) {
    int index = position / LEAF_BYTES;
    int node = root;
    for (int level = level(root); level > 0; level--) {
      node = child(node, (index >>> (FAN_OUT_BITS * (level - 1))) & (FAN_OUT - 1));
    }
    return node;
  }

  private int build(int parent, int offset, int level, int length) {
    return fit(newNode(parent, offset, level, level == 0 ? length : 0), length);
  }

  /** Makes the tree under a node hold {@code length} bytes, and returns the node's address. */
  private int fit(int node, int length) {
    int level = level(node);
    if (level == 0) {
      return setContentBytes(node, length);
    }
    long span = capacity(level - 1);
    int had = children(node);
    int wanted = (int) Math.max(1, ceilDiv(length, span));
    for (int i = had - 1; i >= wanted; i--) {
      free(child(node, i));
    }
    int resized = setContentBytes(node, 4 * wanted);
    for (int i = Math.max(0, Math.min(had, wanted) - 1); i < wanted; i++) {
      int share = (int) Math.min(span, length - i * span);
      if (i < had) {
        fit(child(resized, i), share);
      } else {
        build(resized, CONTENT + 4 * i, level - 1, share);
      }
    }
    return resized;
  }

  private int setContentBytes(int node, int bytes) {
    int first = pages.getInt(node, 0);
    int old = first >>> 8;
    if (old == bytes) {
      return node;
    }
    // If the node moves, only the children that it both had and keeps may be told.
    pages.putInt(node, 0, (first & 0xff) | Math.min(old, bytes) << 8);
    int resized = slots.resize(node, CONTENT + bytes);
    pages.putInt(resized, 0, (first & 0xff) | bytes << 8);
    return resized;
  }

  private int newNode(int parent, int offset, int level, int contentBytes) {
    int node = slots.allocate(CONTENT + contentBytes);
    pages.putInt(node, 0, TAG | level << 4 | contentBytes << 8);
    attach(parent, offset, node);
    return node;
  }

  private void attach(int parent, int offset, int node) {
    pages.putInt(parent, offset, node);
    pages.putInt(node, PARENT, parent);
    pages.putInt(node, PARENT_OFFSET, offset);
  }

  private int level(int node) {
    return (pages.getInt(node, 0) >>> 4) & 15;
  }

  private int children(int node) {
    return level(node) == 0 ? 0 : (pages.getInt(node, 0) >>> 8) / 4;
  }

  private int child(int node, int index) {
    return pages.getInt(node, CONTENT + 4 * index);
  }

  private static int levelFor(int length) {
    int level = 0;
    while (capacity(level) < length) {
      level++;
    }
    return level;
  }

  private static long capacity(int level) {
    return (long) LEAF_BYTES << (FAN_OUT_BITS * level);
  }

  private static long sizeOfLevel(long nodes, int fullBytes, long totalBytes) {
    int lastBytes = (int) (totalBytes - (nodes - 1) * fullBytes);
    return (nodes - 1) * Slots.sizeOf(CONTENT + fullBytes) + Slots.sizeOf(CONTENT + lastBytes);
  }

  private static long ceilDiv(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }
}
