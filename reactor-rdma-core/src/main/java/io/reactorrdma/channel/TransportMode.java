package io.reactorrdma.channel;

/** Which transports a server or client may use. {@link TransportKind} tells which one it got. */
public enum TransportMode {
  /** The default: the provider that the address picks, or an error. */
  RDMA,

  /**
   * A server listens on TCP and RDMA, on one port number. A client connects on TCP, and if both
   * ends are this library, a busy connection's bytes move onto RDMA or shared memory, and back when
   * that fails. {@link PeerKind} says what happens with other servers. Each move and each fallback
   * is logged and counted.
   */
  AUTO,

  /** TCP alone. */
  TCP
}
