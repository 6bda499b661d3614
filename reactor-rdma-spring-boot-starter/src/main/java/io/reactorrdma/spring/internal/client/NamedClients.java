package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.resp.RespClient;
import java.util.Map;
import org.springframework.beans.factory.DisposableBean;

/** Owns the RESP clients of {@code reactor.rdma.clients}. Thread-safe. */
public record NamedClients(Map<String, RespClient> byName) implements DisposableBean {
  static final String PREFIX = "reactor.rdma.clients";

  @Override
  public void destroy() {
    byName.values().forEach(RespClient::dispose);
  }
}
