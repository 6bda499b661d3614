package io.reactorrdma.internal.memory;

import io.reactorrdma.internal.LibraryThreads;
import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the C library return freed {@link NativeMemory} to the system, as {@code jcmd} does for
 * {@code System.trim_native_heap}. Otherwise glibc keeps what lies below any block that is still in
 * use. That takes tens of milliseconds, so a short-lived thread does it, once enough has stayed
 * free for a moment. It does nothing on a JVM that lacks the command. Thread-safe.
 */
public final class NativeHeap {
  private static final Logger log = LoggerFactory.getLogger(NativeHeap.class);
  private static final long WORTH_TRIMMING_BYTES = 16 << 20;
  private static final long DELAY_MS = 500;
  private static final Object lock = new Object();

  private static long heldBytes;

  /** The most that has been held since the last trim. */
  private static long peakBytes;

  private static boolean scheduled;

  private NativeHeap() {}

  /** Counts memory that has been allocated, or with a negative number freed. */
  static void count(long bytes) {
    synchronized (lock) {
      heldBytes += bytes;
      peakBytes = Math.max(peakBytes, heldBytes);
      if (scheduled || !isDue()) {
        return;
      }
      try {
        Thread thread = new Thread(null, NativeHeap::trimLater, "reactor-rdma-trim", 0, false);
        LibraryThreads.adopt(thread).start();
        scheduled = true;
      } catch (OutOfMemoryError e) {
        log.debug("Cannot start a thread to trim the native heap", e);
      }
    }
  }

  private static boolean isDue() {
    return peakBytes - heldBytes >= WORTH_TRIMMING_BYTES;
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early only trims sooner.
  private static void trimLater() {
    synchronized (lock) {
      try {
        if (isDue()) {
          lock.wait(DELAY_MS);
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      scheduled = false;
    }
    trimIfDue();
  }

  /** Trims on the calling thread, which must be no event loop, if enough has been freed. */
  public static void trimIfDue() {
    synchronized (lock) {
      lock.notifyAll();
      if (!isDue()) {
        return;
      }
      peakBytes = heldBytes;
    }
    try {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      ManagementFactory.getPlatformMBeanServer()
          .invoke(commands, "systemTrimNativeHeap", null, null);
    } catch (Exception | LinkageError e) {
      log.debug("This JVM cannot trim its native heap", e);
    }
  }
}
