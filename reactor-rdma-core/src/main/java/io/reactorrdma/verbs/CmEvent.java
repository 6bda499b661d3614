package io.reactorrdma.verbs;

import static java.util.Objects.requireNonNull;

/** An event of the connection manager. Immutable. */
public final class CmEvent {
  private final CmEventType type;
  private final int status;
  private final byte[] privateData;
  private final long nanoTime = System.nanoTime();

  /** Creates an event that is stamped with the present time, and copies {@code privateData}. */
  public CmEvent(CmEventType type, int status, byte[] privateData) {
    this.type = requireNonNull(type, "type");
    this.status = status;
    this.privateData = privateData.clone();
  }

  /** Returns what happened. */
  public CmEventType type() {
    return type;
  }

  /**
   * Returns 0 if all is well, a negated Linux error number, or for {@link CmEventType#REJECTED} an
   * InfiniBand reject reason (8: nobody listens; 28: the peer's application refused).
   */
  public int status() {
    return status;
  }

  /**
   * Returns a copy of what the peer sent with a request, an accept or a reject. It may be padded
   * with zeros.
   */
  public byte[] privateData() {
    return privateData.clone();
  }

  /** Returns when this process learned of the event, on the clock of {@link System#nanoTime}. */
  public long nanoTime() {
    return nanoTime;
  }

  @Override
  public String toString() {
    return status == 0 ? type.name() : type + " (status " + status + ")";
  }
}
