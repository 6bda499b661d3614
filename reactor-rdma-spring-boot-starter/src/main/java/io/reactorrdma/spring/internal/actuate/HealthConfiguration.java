package io.reactorrdma.spring.internal.actuate;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.spring.internal.client.NamedClients;
import io.reactorrdma.spring.internal.lifecycle.Listener;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The health indicator, where Boot's health module is present. It is up while each listener accepts
 * and each client's server answers, and names each one's transport.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ReactiveHealthIndicator.class)
@ConditionalOnEnabledHealthIndicator("rdma")
final class HealthConfiguration {
  /** Above the wait for a fallback. During an outage a client would hold a ping for far longer. */
  private static final Duration PING_LIMIT = Duration.ofSeconds(5);

  private static final String ERROR = "error";

  private record Finding(String name, Map<String, Object> details) {
    static void addTo(Health.Builder health, Finding finding) {
      health.withDetail(finding.name, finding.details);
      if (finding.details.containsKey(ERROR)) {
        health.down();
      }
    }
  }

  @Bean
  @ConditionalOnMissingBean(name = "rdmaHealthIndicator")
  ReactiveHealthIndicator rdmaHealthIndicator(
      List<Listener> listeners, ObjectProvider<NamedClients> named, ListableBeanFactory beans) {
    Map<String, RespClient> clients = new TreeMap<>(beans.getBeansOfType(RespClient.class));
    named.ifAvailable(configured -> clients.putAll(configured.byName()));
    RespClient primary = beans.getBeanProvider(RespClient.class).getIfUnique();
    Flux<Finding> ofListeners =
        Flux.fromIterable(listeners).filter(Listener::isNeeded).map(HealthConfiguration::inspect);
    Flux<Finding> ofClients =
        Flux.fromIterable(clients.entrySet())
            .flatMapSequential(
                client ->
                    ping(
                        client.getValue().equals(primary) ? "client" : "clients." + client.getKey(),
                        client.getValue()));
    return () ->
        ofListeners
            .concatWith(ofClients)
            .collect(Health::up, Finding::addTo)
            .map(Health.Builder::build);
  }

  private static Finding inspect(Listener listener) {
    return new Finding(
        listener.name(), listener.details().orElse(Map.of(ERROR, "It is not listening")));
  }

  private static Mono<Finding> ping(String name, RespClient client) {
    String silent = "PING had no answer within " + PING_LIMIT.toSeconds() + " s";
    return client
        .call("PING")
        .timeout(PING_LIMIT, Mono.error(() -> new TimeoutException(silent)))
        .flatMap(pong -> Mono.justOrEmpty(client.transport()))
        .map(transport -> Map.<String, Object>of("transport", transport))
        .defaultIfEmpty(Map.of(ERROR, "The connection has just closed"))
        .onErrorResume(failure -> Mono.just(Map.of(ERROR, Doctor.describe(failure))))
        .map(details -> new Finding(name, details));
  }
}
