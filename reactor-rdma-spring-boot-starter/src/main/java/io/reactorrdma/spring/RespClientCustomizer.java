package io.reactorrdma.spring;

import io.reactorrdma.client.resp.RespClient;

/** A bean that changes the {@code RespClient} bean, after the properties have been applied. */
@FunctionalInterface
public interface RespClientCustomizer {
  /** Changes the builder. */
  void customize(RespClient.Builder builder);
}
