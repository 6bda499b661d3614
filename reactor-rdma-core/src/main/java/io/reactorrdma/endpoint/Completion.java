package io.reactorrdma.endpoint;

import io.reactorrdma.verbs.internal.Opcode;
import java.util.OptionalInt;

/** A work request that has succeeded. Its local bytes are the caller's again. Immutable. */
public final class Completion {
  private final WorkRequest request;
  private final int length;
  private final Opcode arrival;
  private final long value;

  Completion(WorkRequest request, int length, Opcode arrival, long value) {
    this.request = request;
    this.length = length;
    this.arrival = arrival;
    this.value = value;
  }

  /**
   * Returns the request that has completed. Its region and offset tell where received bytes are.
   */
  public WorkRequest request() {
    return request;
  }

  /** Returns how many bytes moved: for a receive, how many the peer sent or wrote. */
  public int length() {
    return length;
  }

  /**
   * For a receive, returns the immediate value that came with the peer's send or write. It is empty
   * if there was none.
   */
  public OptionalInt immediate() {
    return arrival.hasImmediate() ? OptionalInt.of((int) value) : OptionalInt.empty();
  }

  /** For a receive, returns whether a write used it, in which case its buffer is untouched. */
  public boolean isWrite() {
    return arrival == Opcode.WRITE_WITH_IMMEDIATE;
  }

  /**
   * For a receive, returns the key of the window that the peer's send invalidated. It is empty if
   * there was none.
   */
  public OptionalInt invalidatedKey() {
    return arrival == Opcode.SEND_WITH_INVALIDATE
        ? OptionalInt.of((int) value)
        : OptionalInt.empty();
  }

  /**
   * Returns what the remote word held before a compare-and-swap or a fetch-and-add.
   *
   * @throws IllegalStateException for any other request
   */
  public long previousValue() {
    if (!request.returnsValue()) {
      throw new IllegalStateException("A " + request + " fetches no value");
    }
    return value;
  }

  @Override
  public String toString() {
    return request + ": " + length + " moved";
  }
}
