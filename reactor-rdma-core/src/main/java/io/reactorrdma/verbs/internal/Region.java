package io.reactorrdma.verbs.internal;

import java.nio.ByteBuffer;

/** Registered memory. Its accessors may be called on any thread. */
public interface Region {
  /** Returns the memory. Touching it after {@link #close()} crashes the JVM. */
  Segments bytes();

  /** Returns {@link #bytes} as one buffer, for a region of up to 1 GiB. */
  default ByteBuffer memory() {
    return bytes().slice(0, Math.toIntExact(bytes().size()));
  }

  /** Gives pages to the unused bytes from an offset on, and returns false if there is no room. */
  default boolean claimFrom(int offset) {
    return true;
  }

  /**
   * Has the memory's addresses stay valid for as long as a buffer leads to them. Freeing it then
   * puts zeros in its place.
   */
  default void keepAddresses() {}

  /** Returns the address that a peer uses for the first byte. */
  long address();

  int remoteKey();

  /**
   * Deregisters the memory, which no unfinished local request may name, and leaves it mapped.
   * Returns what frees it, for any thread to run once.
   */
  Runnable deregister();

  /** Deregisters and frees the memory. */
  default void close() {
    deregister().run();
  }
}
