package io.reactorrdma.internal.memory;

import org.jspecify.annotations.Nullable;

/**
 * Touches memory whose pages another party can take away, as by cutting a mapped file short.
 *
 * <p>HotSpot survives the fault of a plain read or write, but lets the copy seem to succeed, and
 * throws an {@link InternalError} only at the thread's next call into the JVM's runtime. On an
 * event loop that could be in the work of any connection. This class makes such a call at once.
 */
public final class PageFaults {
  /** Volatile, so that no compiler can do without the runtime's help in {@link #guard}. */
  private static volatile int one = 1;

  @SuppressWarnings("unused")
  private static volatile @Nullable Object sink;

  private PageFaults() {}

  /** Runs the access, and throws {@link IllegalStateException} if it met a page that has gone. */
  public static void guard(Runnable access) {
    try {
      access.run();
      sink = new byte[one][one][0]; // Only the runtime allocates an array of several dimensions.
    } catch (InternalError e) {
      throw new IllegalStateException(
          "The region's mapped file has been cut short, or its disk is full. Close the region, and register the file again",
          e);
    }
  }
}
