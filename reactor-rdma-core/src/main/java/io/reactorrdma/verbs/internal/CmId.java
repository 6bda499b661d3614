package io.reactorrdma.verbs.internal;

import io.reactorrdma.verbs.CmEvent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One end of a connection, as the connection manager sees it. */
public interface CmId {
  /**
   * Covers all that is our own on the wire: the extensions to Valkey's protocol, and the messages
   * and files of shm. Any change to those takes a new number.
   */
  int WIRE_VERSION = 2;

  /** The most private data that a request, an accept and a reject can carry, on any fabric. */
  int MAX_CONNECT_DATA = 56;

  int MAX_ACCEPT_DATA = 196;
  int MAX_REJECT_DATA = 148;

  /** The status of a rejection because nobody listens. */
  int REJECTED_NO_LISTENER = 8;

  /** The status of a rejection by the peer's application. */
  int REJECTED_BY_PEER = 28;

  /** Sets who hears this identifier's events, on the control thread. */
  void onEvent(Consumer<CmEvent> handler);

  /** Leads to ADDRESS_RESOLVED or ADDRESS_ERROR. */
  void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress remote, int timeoutMs)
      throws IOException;

  /** Leads to ROUTE_RESOLVED or ROUTE_ERROR. */
  void resolveRoute(int trafficClass, int timeoutMs) throws IOException;

  /** Returns the device, which is known once the address is resolved or a request has come. */
  Device device() throws IOException;

  /**
   * Creates this connection's queue pair, ready for receives to be posted, or drawing on {@code
   * shared}.
   */
  QueuePair createQueuePair(
      ProtectionDomain domain,
      CompletionQueue queue,
      @Nullable SharedReceiveQueue shared,
      QueuePairSpec spec)
      throws IOException;

  /** Leads to ESTABLISHED, REJECTED, UNREACHABLE or CONNECT_ERROR. */
  void connect(byte[] privateData) throws IOException;

  /** Leads to ESTABLISHED, REJECTED, UNREACHABLE or CONNECT_ERROR. */
  void accept(byte[] privateData) throws IOException;

  void reject(byte[] privateData) throws IOException;

  /** Tells the peer that the connection is over. Does nothing if there is no connection. */
  void disconnect();

  InetSocketAddress localAddress() throws IOException;

  InetSocketAddress remoteAddress() throws IOException;

  /** Destroys the identifier, after its queue pair. No event follows. */
  void close();
}
