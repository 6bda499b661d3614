package io.reactorrdma.internal;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Knows the threads of the library's event loops, so that a shutdown can wait for them.
 * Thread-safe.
 */
public final class LibraryThreads {
  private static final Set<Thread> MADE = Collections.newSetFromMap(new WeakHashMap<>());

  private static final AtomicInteger shutdowns = new AtomicInteger();

  private LibraryThreads() {}

  /**
   * Returns how many shutdowns have begun. A task that repeats for ever stops when this changes.
   */
  public static int shutdowns() {
    return shutdowns.get();
  }

  public static void countShutdown() {
    shutdowns.incrementAndGet();
  }

  /** Makes a new thread one of the library's, and a daemon. */
  public static synchronized Thread adopt(Thread thread) {
    thread.setDaemon(true);
    MADE.add(thread);
    return thread;
  }

  /** Returns the threads made so far, some of which may have ended. */
  public static synchronized List<Thread> all() {
    return List.copyOf(MADE);
  }
}
