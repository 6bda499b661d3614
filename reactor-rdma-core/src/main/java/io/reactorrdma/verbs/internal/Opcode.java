package io.reactorrdma.verbs.internal;

/** What a request on a send queue does. The native library relies on this order. */
public enum Opcode {
  SEND,
  SEND_WITH_IMMEDIATE,
  WRITE,
  WRITE_WITH_IMMEDIATE,
  READ,
  ATOMIC_WRITE,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD,
  /** The key to invalidate travels as the immediate. */
  SEND_WITH_INVALIDATE,
  BIND_WINDOW;

  /** Returns whether it uses one of the peer's posted receives. */
  public boolean usesReceive() {
    return isSend() || this == WRITE_WITH_IMMEDIATE;
  }

  /** Returns whether its bytes land in the buffer of the peer's receive. */
  public boolean isSend() {
    return this == SEND || this == SEND_WITH_IMMEDIATE || this == SEND_WITH_INVALIDATE;
  }

  public boolean hasImmediate() {
    return this == SEND_WITH_IMMEDIATE || this == WRITE_WITH_IMMEDIATE;
  }

  public boolean isAtomic() {
    return this == ATOMIC_WRITE || this == COMPARE_AND_SWAP || this == FETCH_AND_ADD;
  }

  /** Returns whether it writes to its local buffer. */
  public boolean fetches() {
    return this == READ || this == COMPARE_AND_SWAP || this == FETCH_AND_ADD;
  }
}
