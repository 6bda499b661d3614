package io.reactorrdma.endpoint;

import io.reactorrdma.verbs.internal.Opcode;
import java.util.OptionalInt;

/**
 * A message from {@link RdmaEndpoint#messages}. Its bytes are a copy on the heap, so there is
 * nothing to release, and it may be kept or passed to any thread.
 */
public final class ReceivedMessage {
  final byte[] bytes;
  final int length;
  final Opcode arrival;
  final int value;

  ReceivedMessage(byte[] bytes, int length, Opcode arrival, int value) {
    this.bytes = bytes;
    this.length = length;
    this.arrival = arrival;
    this.value = value;
  }

  /**
   * Returns the bytes that the peer sent, or none for a write. Each call returns the same array,
   * which belongs to the subscriber.
   */
  public byte[] bytes() {
    return bytes;
  }

  /** Returns how many bytes the peer sent or wrote. */
  public int length() {
    return length;
  }

  /** Returns the immediate value that came with the peer's send or write, if there was one. */
  public OptionalInt immediate() {
    return arrival.hasImmediate() ? OptionalInt.of(value) : OptionalInt.empty();
  }

  /** Returns whether this tells of a write with an immediate, whose bytes are in their region. */
  public boolean isWrite() {
    return arrival == Opcode.WRITE_WITH_IMMEDIATE;
  }

  /** Returns the key of the window that the peer's send invalidated, if it did. */
  public OptionalInt invalidatedKey() {
    return arrival == Opcode.SEND_WITH_INVALIDATE ? OptionalInt.of(value) : OptionalInt.empty();
  }

  @Override
  public String toString() {
    return (isWrite() ? "write" : "message") + " of " + length + " bytes";
  }
}
