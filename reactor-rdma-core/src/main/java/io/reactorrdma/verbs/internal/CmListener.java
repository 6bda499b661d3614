package io.reactorrdma.verbs.internal;

import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** A listening identifier. Closing it leaves the connections that it accepted alone. */
public interface CmListener {
  InetSocketAddress localAddress();

  /** Sets who is told, with the reason, if the listener can hear no more requests. */
  default void onLost(Consumer<String> handler) {}

  void close();
}
