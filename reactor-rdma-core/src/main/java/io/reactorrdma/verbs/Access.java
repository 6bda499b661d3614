package io.reactorrdma.verbs;

/** What may be done to registered memory, besides reading it locally. */
public enum Access {
  /** Receives may put data there. Implied by {@link #REMOTE_WRITE}. */
  LOCAL_WRITE,
  /** A peer that knows the address and key may write there. */
  REMOTE_WRITE,
  /** A peer that knows the address and key may read there. */
  REMOTE_READ,
  /**
   * A peer that knows the address and key may compare-and-swap or fetch-and-add there. Implies
   * {@link #LOCAL_WRITE}.
   */
  REMOTE_ATOMIC,
  /** Memory windows may be bound to it. */
  WINDOWS
}
