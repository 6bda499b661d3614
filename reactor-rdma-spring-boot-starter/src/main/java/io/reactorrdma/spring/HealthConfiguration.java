package io.reactorrdma.spring;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.spring.internal.health.RdmaHealthIndicator;
import io.reactorrdma.spring.internal.listener.Listener;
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
      ObjectProvider<Listener> listeners, ObjectProvider<RespClient> client) {
    return new RdmaHealthIndicator(listeners.stream().toList(), client.getIfUnique());
  }
}
