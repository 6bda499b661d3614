package io.reactorrdma.spring;

import reactor.netty.http.client.HttpClient;

/** A bean that changes the client behind the {@code rdmaClientHttpConnector} bean. */
@FunctionalInterface
public interface RdmaHttpClientCustomizer {
  /** Returns the client to use. It is put on RDMA afterwards, so {@code runOn} has no effect. */
  HttpClient customize(HttpClient client);
}
