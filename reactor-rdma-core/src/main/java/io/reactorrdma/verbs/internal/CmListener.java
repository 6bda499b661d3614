package io.reactorrdma.verbs.internal;

import java.net.InetSocketAddress;

/** A listening identifier. Closing it leaves the connections that it accepted alone. */
public interface CmListener {
  InetSocketAddress localAddress();

  /** Sets what to run if the listener's device is removed, after which it hears no requests. */
  default void onLost(Runnable handler) {}

  void close();
}
