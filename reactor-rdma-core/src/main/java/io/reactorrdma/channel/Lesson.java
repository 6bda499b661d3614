package io.reactorrdma.channel;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What one connect has learned of a server at the price of a wait or a second connection, and the
 * next need not learn again. It expires, since a server may be replaced, and a balancer may have
 * servers of several kinds. Thread-safe.
 */
enum Lesson {
  /** The server does not answer a greeting. */
  STRANGER,
  /** A brief connection's end has been taken as a sign that a stranger was being replaced. */
  DOUBTED,
  SILENT_ON_TCP,
  SILENT_ON_RDMA;

  private static final int MOST_REMEMBERED = 4096;
  private static final long LASTS_NS = TimeUnit.SECONDS.toNanos(30);

  private record Key(Lesson lesson, Object server) {}

  private record Entry(IOException failure, long sinceNs) {}

  /** The oldest is first. */
  private static final Map<Key, Entry> KNOWN = new LinkedHashMap<>();

  void learn(Object server, IOException failure) {
    Key key = new Key(this, server);
    synchronized (KNOWN) {
      KNOWN.remove(key);
      KNOWN.put(key, new Entry(failure, System.nanoTime()));
      if (KNOWN.size() > MOST_REMEMBERED) {
        KNOWN.remove(KNOWN.keySet().iterator().next());
      }
    }
  }

  /**
   * Returns the failure that taught it, or null if the caller should try for itself. When a silence
   * has expired only one caller tries, since each would wait.
   */
  @Nullable IOException recall(Object server) {
    synchronized (KNOWN) {
      Entry entry = KNOWN.get(new Key(this, server));
      if (entry == null || System.nanoTime() - entry.sinceNs() < LASTS_NS) {
        return entry == null ? null : entry.failure();
      }
      if (this != STRANGER) {
        learn(server, entry.failure());
      }
      return null;
    }
  }

  void forget(Object server) {
    forgetIfOlder(server, 0);
  }

  void forgetIfOlder(Object server, long ageNs) {
    synchronized (KNOWN) {
      KNOWN.computeIfPresent(
          new Key(this, server),
          (key, entry) -> System.nanoTime() - entry.sinceNs() >= ageNs ? null : entry);
    }
  }
}
