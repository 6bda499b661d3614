package io.reactorrdma.connection.internal.queue;

/**
 * Packs the identifier of a work request. The generation keeps a late completion away from the next
 * connection to use the slot.
 *
 * <pre>
 * 63        44 43          32   31        30        29      0
 * | slot      | generation    | receive | signalled | tag    |
 * </pre>
 */
public final class WorkIds {
  static final int MAX_SLOTS = (1 << 20) - 1;

  /**
   * The base of a shared receive queue's receives, which belong to no connection until they are
   * used.
   */
  public static final long SHARED = base(MAX_SLOTS, 0);

  public static final int TAG_MASK = (1 << 30) - 1;

  private static final int GENERATION_MASK = (1 << 12) - 1;
  private static final long RECEIVE = 1L << 31;
  private static final long SIGNALLED = 1L << 30;

  private WorkIds() {}

  static long base(int slot, int generation) {
    return ((long) slot << 44) | ((long) (generation & GENERATION_MASK) << 32);
  }

  public static long send(long base, int tag, boolean signalled) {
    return base | (signalled ? SIGNALLED : 0) | (tag & TAG_MASK);
  }

  public static long receive(long base, int tag) {
    return base | RECEIVE | SIGNALLED | (tag & TAG_MASK);
  }

  static int slot(long id) {
    return (int) (id >>> 44);
  }

  public static long baseOf(long id) {
    return id & 0xffffffff00000000L;
  }

  public static boolean isReceive(long id) {
    return (id & RECEIVE) != 0;
  }

  public static boolean isSignalled(long id) {
    return (id & SIGNALLED) != 0;
  }

  public static int tag(long id) {
    return (int) id & TAG_MASK;
  }
}
