package io.reactorrdma.resp.internal;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Counts the heap that this thread allocates. */
final class Allocation {
  private Allocation() {}

  /** Runs {@code work} twice, and counts the second run, which loads no classes. */
  static long during(Runnable work) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    work.run();
    long before = threads.getCurrentThreadAllocatedBytes();
    work.run();
    return threads.getCurrentThreadAllocatedBytes() - before;
  }
}
