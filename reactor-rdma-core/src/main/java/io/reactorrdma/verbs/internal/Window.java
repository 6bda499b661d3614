package io.reactorrdma.verbs.internal;

/** A key to part of a region, which works from when it is bound until a peer invalidates it. */
public interface Window {
  int remoteKey();

  /** Destroys the window, before its region. */
  void close();
}
