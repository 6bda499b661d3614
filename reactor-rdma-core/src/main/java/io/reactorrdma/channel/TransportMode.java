package io.reactorrdma.channel;

/** Which transports a server or client may use. {@link TransportKind} tells which one it got. */
public enum TransportMode {
  /** The default: the provider that the address picks, or an error. */
  RDMA,

  /**
   * A server listens on RDMA and TCP, on one port number. A client tries RDMA until a deadline, and
   * then TCP. Each fallback is logged and counted.
   */
  AUTO,

  /** TCP alone. */
  TCP
}
