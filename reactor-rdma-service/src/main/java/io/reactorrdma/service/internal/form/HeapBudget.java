package io.reactorrdma.service.internal.form;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that decoded values may take together. Three bytes of JSON can become a map, so the
 * limits on requests and replies do not bound it. There is one budget, as there is one heap.
 * Thread-safe.
 */
public final class HeapBudget {
  /** A value that does not fit. Its message goes after the value's name. */
  public static final class Exceeded extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private Exceeded(String message) {
      super(message, null, false, false);
    }
  }

  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
  private static final long LIMIT_BYTES = HEAP_BYTES / 10 * 3;

  /** Small values may go past the limit, so that large ones never crowd them out. */
  private static final long SMALL_BYTES = 256 * 1024;

  private static final long SMALL_LIMIT_BYTES = LIMIT_BYTES + HEAP_BYTES / 20;

  private static final AtomicLong used = new AtomicLong();

  private HeapBudget() {}

  /** Tells whether there is so much room that a generous guess costs nobody anything. */
  public static boolean canSpare(long bytes) {
    return used.get() + bytes <= LIMIT_BYTES / 8;
  }

  /** Takes bytes, which the caller must release, or throws {@link Exceeded}. */
  public static void take(long bytes) {
    long limit = bytes <= SMALL_BYTES ? SMALL_LIMIT_BYTES : LIMIT_BYTES;
    while (bytes > 0) {
      long before = used.get();
      if (before + bytes > limit) {
        throw new Exceeded(
            "needs about %d KiB of heap once it is read, and all such values share %d KiB. %s"
                .formatted(
                    bytes >> 10,
                    limit >> 10,
                    bytes > limit
                        ? "Send it in parts, or raise -Xmx"
                        : "Try again when other calls have ended"));
      } else if (used.compareAndSet(before, before + bytes)) {
        return;
      }
    }
  }

  public static void release(long bytes) {
    if (bytes > 0) {
      used.addAndGet(-bytes);
    }
  }
}
