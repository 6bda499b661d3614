package io.reactorrdma.spring;

import io.reactorrdma.server.RdmaServer;

/**
 * A bean of this type changes the RESP server's transport, after the properties have been applied.
 * Such beans are called once each, in their {@code @Order}, on the thread that starts the
 * application. An exception from one fails the start.
 */
@FunctionalInterface
public interface RdmaServerCustomizer {
  /**
   * Returns the server to use. A server is immutable, so return the result of the changes. The
   * starter then sets its handler and binds it.
   */
  RdmaServer customize(RdmaServer server);
}
