package io.reactorrdma.spring;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.internal.client.NamedClients;
import io.reactorrdma.spring.internal.health.RdmaHealthIndicator;
import io.reactorrdma.spring.internal.listener.Listener;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator, where Boot's health module is present. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ReactiveHealthIndicator.class)
@ConditionalOnEnabledHealthIndicator("rdma")
final class HealthConfiguration {
  @Bean
  @ConditionalOnMissingBean(name = "rdmaHealthIndicator")
  ReactiveHealthIndicator rdmaHealthIndicator(
      ObjectProvider<Listener> listeners,
      ObjectProvider<NamedClients> named,
      ListableBeanFactory beans) {
    Map<String, RespClient> others = new TreeMap<>(beans.getBeansOfType(RespClient.class));
    named.ifAvailable(clients -> others.putAll(clients.configured()));
    RespClient primary = beans.getBeanProvider(RespClient.class).getIfUnique();
    others.values().remove(primary);
    return new RdmaHealthIndicator(listeners.stream().toList(), primary, others);
  }
}
