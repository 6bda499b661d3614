package io.reactorrdma.channel.internal.move;

import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The kinds of move, and how often each has happened. Both ends count one. Thread-safe. */
public enum Move {
  TO_RDMA("rdma", "busy", "RDMA"),
  TO_SHARED_MEMORY("shared_memory", "busy", "shared memory"),
  FAILED("tcp", "failed", "TCP"),
  IDLE("tcp", "idle", "TCP"),
  DISPLACED("tcp", "displaced", "TCP");

  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.moves");

  private final String to;
  private final String reason;
  private final String path;

  @SuppressWarnings("ImmutableEnumChecker") // The count is the process's, as the constant is.
  private final AtomicLong count = new AtomicLong();

  Move(String to, String reason, String path) {
    this.to = to;
    this.reason = reason;
    this.path = path;
  }

  /** Counts and logs one. */
  void record(String peer, String detail) {
    count.incrementAndGet();
    log.atLevel(this == FAILED ? Level.WARN : Level.INFO)
        .log("The connection with {} moves to {} ({}): {}", peer, path, reason, detail);
  }

  public long count() {
    return count.get();
  }

  /** Returns the new path, as a meter's tag. */
  public String to() {
    return to;
  }

  public String reason() {
    return reason;
  }
}
