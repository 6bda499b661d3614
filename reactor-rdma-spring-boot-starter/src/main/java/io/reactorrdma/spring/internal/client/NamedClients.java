package io.reactorrdma.spring.internal.client;

import io.reactorrdma.client.resp.RespClient;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;

/** Finds a RESP client by name, and owns those of {@code reactor.rdma.clients}. Thread-safe. */
public final class NamedClients implements DisposableBean {
  public static final String PREFIX = "reactor.rdma.clients";

  private final Map<String, RespClient> configured;
  private final ListableBeanFactory beans;

  public NamedClients(Map<String, RespClient> configured, ListableBeanFactory beans) {
    this.configured = Map.copyOf(configured);
    this.beans = beans;
  }

  /** Returns the clients that properties define, by name. */
  public Map<String, RespClient> configured() {
    return configured;
  }

  public RespClient primary() {
    RespClient client = beans.getBeanProvider(RespClient.class).getIfUnique();
    if (client == null) {
      throw new IllegalStateException(
          "There is no one RespClient bean. Set reactor.rdma.client.host, or give createClient one of "
              + names());
    }
    return client;
  }

  public RespClient named(String name) {
    if (!names().contains(name)) {
      throw new IllegalArgumentException(
          "There is no RESP client named '%s'. Set %s.%s.addresses, or use one of %s"
              .formatted(name, PREFIX, name, names()));
    }
    RespClient client = configured.get(name);
    return client != null ? client : beans.getBean(name, RespClient.class);
  }

  private Set<String> names() {
    Set<String> names = new TreeSet<>(configured.keySet());
    names.addAll(List.of(beans.getBeanNamesForType(RespClient.class)));
    return names;
  }

  @Override
  public void destroy() {
    configured.values().forEach(RespClient::dispose);
  }
}
