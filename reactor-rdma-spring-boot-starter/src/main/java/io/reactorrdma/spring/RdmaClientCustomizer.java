package io.reactorrdma.spring;

import io.reactorrdma.client.RdmaClient;

/**
 * A bean of this type changes the {@code RdmaClient} bean, after the properties have been applied.
 * Such beans are called once each, in their {@code @Order}, on the thread that starts the
 * application. An exception from one fails the start.
 */
@FunctionalInterface
public interface RdmaClientCustomizer {
  /** Returns the client to use. A client is immutable, so return the result of the changes. */
  RdmaClient customize(RdmaClient client);
}
