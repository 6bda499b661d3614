package io.reactorrdma.channel;

/**
 * What a client in mode {@link TransportMode#AUTO} knows of its server. A connection can move
 * between TCP and RDMA only after a greeting, and a greeting is sent only where it can do no harm.
 * Whatever the kind, a server that does not answer on TCP is dialled on RDMA.
 */
public enum PeerKind {
  /**
   * The default: no greeting. The client tries RDMA at the server's address and then TCP, and the
   * connection stays where it began.
   */
  UNKNOWN,

  /**
   * A server of HTTP, WebSocket or gRPC, with or without TLS. The connect waits one round trip for
   * the answer to the greeting. Another library's server refuses the greeting before any handler
   * runs, and the client then connects again on plain TCP.
   */
  HTTP,

  /**
   * A server of RESP. As {@link #HTTP}, but a server that refuses the greeting, as Valkey does, is
   * then dialled as an {@link #UNKNOWN} one is.
   */
  RESP,

  /**
   * A server of this library in mode {@code AUTO}, with any protocol. The connect does not wait for
   * the answer. Any other server would take the greeting for the application's bytes.
   */
  THIS_LIBRARY
}
