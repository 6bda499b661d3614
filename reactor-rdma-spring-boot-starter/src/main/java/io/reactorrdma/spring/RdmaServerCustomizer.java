package io.reactorrdma.spring;

import io.reactorrdma.server.RdmaServer;

/** A bean that changes the RESP server's transport, after the properties have been applied. */
@FunctionalInterface
public interface RdmaServerCustomizer {
  /** Returns the server to use. */
  RdmaServer customize(RdmaServer server);
}
