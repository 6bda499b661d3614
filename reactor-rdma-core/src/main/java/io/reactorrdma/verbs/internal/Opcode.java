package io.reactorrdma.verbs.internal;

/** What a request on a send queue does. The native library relies on this order. */
public enum Opcode {
  SEND,
  SEND_WITH_IMMEDIATE,
  WRITE,
  WRITE_WITH_IMMEDIATE,
  READ;

  /** Returns whether it uses one of the peer's posted receives. */
  public boolean usesReceive() {
    return isSend() || this == WRITE_WITH_IMMEDIATE;
  }

  /** Returns whether its bytes land in the buffer of the peer's receive. */
  public boolean isSend() {
    return this == SEND || this == SEND_WITH_IMMEDIATE;
  }

  public boolean hasImmediate() {
    return this == SEND_WITH_IMMEDIATE || this == WRITE_WITH_IMMEDIATE;
  }
}
