package io.reactorrdma.resp;

/** A version of the protocol. A connection starts in RESP2, and {@code HELLO} changes that. */
public enum RespVersion {
  /** Five types only. The others are sent as the nearest of those, as Valkey sends them. */
  RESP2,
  /** Every type of {@link RespValue}. */
  RESP3;

  /** Returns the number by which {@code HELLO} knows this version. */
  public int number() {
    return this == RESP2 ? 2 : 3;
  }
}
