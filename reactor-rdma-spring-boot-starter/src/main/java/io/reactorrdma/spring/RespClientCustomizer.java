package io.reactorrdma.spring;

import io.reactorrdma.client.resp.RespClient;

/**
 * A bean of this type changes the {@code RespClient} bean, after the properties have been applied.
 * Such beans are called once each, in their {@code @Order}, on the thread that starts the
 * application. An exception from one fails the start.
 */
@FunctionalInterface
public interface RespClientCustomizer {
  /** Changes the builder, from which the starter then builds the client. */
  void customize(RespClient.Builder builder);
}
