package io.reactorrdma.connection;

import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The part of {@code RdmaSettings} that connections read, be they endpoints or channels. */
public interface ConnectionSettings {
  /** Returns the provider that has been named, or null if the address picks it. */
  @Nullable RdmaProvider provider();

  /** Returns "all", the names of the cards to use, or "^" and the names of those to leave out. */
  String cards();

  /** Returns the bytes that a channel pins for its stream. */
  int windowMemory();

  /** Returns the most memory that large messages may pin on one device, or 0 if they are copied. */
  long bufferPool();

  /** Returns how many sends, and on an endpoint how many receives, may be in flight. */
  int queueDepth();

  /** Returns how many connection requests may await an answer. */
  int backlog();

  /** Returns how many connections a listener may have at once. */
  int maxConnections();

  /** Returns the limit on registered memory in bytes, or 0 for what the system allows. */
  long pinnedBudget();

  /** Returns the bytes of shared mode's pool, or 0 if that mode is off. */
  int sharedPool();

  /** Returns how often the device repeats a send that is not acknowledged. */
  int retryCount();

  /** Returns how often the device repeats a send that found no receive posted; 7 means for ever. */
  int rnrRetryCount();

  /** Returns the interrupt vector that has been set, or else 0. */
  int completionVector();

  /** Returns whether the event loops take different interrupt vectors, since none has been set. */
  boolean spreadsCompletionVectors();

  /** Returns the IP traffic class, or 0 if it is left to the fabric. */
  int trafficClass();

  /** Returns how long the device waits for an acknowledgement, or zero if the fabric decides. */
  Duration ackTimeout();

  /** Returns how long a loop keeps polling after its last work. */
  Duration spinTime();

  /** Returns how long setting a connection up may take, or zero for no limit. */
  Duration connectTimeout();

  /** Returns how long a connection is quiet before it sends a keepalive, or zero for never. */
  Duration keepalive();

  /** Returns how long the peer's device may take to acknowledge, or zero for no limit. */
  Duration deadPeerTimeout();
}
