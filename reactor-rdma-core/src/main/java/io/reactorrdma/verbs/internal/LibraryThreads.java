package io.reactorrdma.verbs.internal;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Knows every thread that the library has made, so that a shutdown can wait for them. Thread-safe.
 */
public final class LibraryThreads {
  private static final Set<Thread> MADE = Collections.newSetFromMap(new WeakHashMap<>());

  private LibraryThreads() {}

  /** Makes a new thread one of the library's, and a daemon. */
  public static synchronized Thread adopt(Thread thread) {
    thread.setDaemon(true);
    MADE.add(thread);
    return thread;
  }

  /** Returns those that have started and not ended. */
  public static synchronized List<Thread> alive() {
    return MADE.stream().filter(Thread::isAlive).toList();
  }
}
