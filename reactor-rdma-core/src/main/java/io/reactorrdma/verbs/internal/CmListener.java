package io.reactorrdma.verbs.internal;

import java.net.InetSocketAddress;

/** A listening identifier. Closing it leaves the connections that it accepted alone. */
public interface CmListener {
  InetSocketAddress localAddress();

  void close();
}
