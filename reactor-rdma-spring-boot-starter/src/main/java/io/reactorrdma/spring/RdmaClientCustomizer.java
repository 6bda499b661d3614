package io.reactorrdma.spring;

import io.reactorrdma.client.RdmaClient;

/** A bean that changes the {@code RdmaClient} bean, after the properties have been applied. */
@FunctionalInterface
public interface RdmaClientCustomizer {
  /** Returns the client to use. */
  RdmaClient customize(RdmaClient client);
}
