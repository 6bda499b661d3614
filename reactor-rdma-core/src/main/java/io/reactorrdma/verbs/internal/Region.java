package io.reactorrdma.verbs.internal;

import java.nio.ByteBuffer;

/** Registered memory. Its accessors may be called on any thread. */
public interface Region {
  /** Returns the memory. Touching it after {@link #close()} crashes the JVM. */
  ByteBuffer memory();

  /** Returns the address that a peer uses for the first byte. */
  long address();

  int remoteKey();

  /** Deregisters and frees the memory. No unfinished local request may name it. */
  void close();
}
