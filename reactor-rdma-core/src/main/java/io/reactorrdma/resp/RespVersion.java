package io.reactorrdma.resp;

/** A version of the protocol. A connection starts in RESP2, and {@code HELLO} changes that. */
public enum RespVersion {
  /**
   * The older version, which has five types. The others are sent as the nearest of those, as Valkey
   * sends them.
   */
  RESP2,
  /** The newer version, which has every type of {@link RespValue}. */
  RESP3;

  /** Returns the number by which {@code HELLO} knows this version. */
  public int number() {
    return this == RESP2 ? 2 : 3;
  }
}
