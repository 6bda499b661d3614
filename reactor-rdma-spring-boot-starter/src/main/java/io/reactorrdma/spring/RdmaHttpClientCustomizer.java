package io.reactorrdma.spring;

import reactor.netty.http.client.HttpClient;

/**
 * A bean of this type changes the client behind the {@code rdmaClientHttpConnector} bean. Such
 * beans are called once each, in their {@code @Order}, on the thread that starts the application.
 * An exception from one fails the start.
 */
@FunctionalInterface
public interface RdmaHttpClientCustomizer {
  /**
   * Returns the client to use. A client is immutable, so return the result of the changes. The
   * starter puts it on RDMA afterwards, so {@code runOn} has no effect.
   */
  HttpClient customize(HttpClient client);
}
