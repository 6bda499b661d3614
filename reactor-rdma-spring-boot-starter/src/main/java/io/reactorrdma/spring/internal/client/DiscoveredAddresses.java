package io.reactorrdma.spring.internal.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Asks Spring Cloud for a service's instances, again and again. While the registry fails, the last
 * answer stands. Only this class needs Spring Cloud on the class path. Thread-safe.
 */
final class DiscoveredAddresses {
  private static final Logger log = LoggerFactory.getLogger(DiscoveredAddresses.class);

  /** The key in an instance's metadata, since the port that it registers is usually for HTTP. */
  private static final String PORT_KEY = "resp-port";

  private static final Duration LOOKUP_LIMIT = Duration.ofSeconds(30);

  private final String service;
  private final @Nullable Integer port;
  private final @Nullable DiscoveryClient blocking;
  private final @Nullable ReactiveDiscoveryClient reactive;
  private final AtomicBoolean troubled = new AtomicBoolean();

  /** Throws an {@link IllegalArgumentException} if the application has no discovery client. */
  DiscoveredAddresses(String service, @Nullable Integer port, ListableBeanFactory beans) {
    this.service = service;
    this.port = port;
    blocking = beans.getBeanProvider(DiscoveryClient.class).getIfAvailable();
    reactive = beans.getBeanProvider(ReactiveDiscoveryClient.class).getIfAvailable();
    if (blocking == null && reactive == null) {
      throw new IllegalArgumentException(
          "There is no DiscoveryClient bean. Add your registry's Spring Cloud starter");
    }
  }

  /** Returns the instances now, and after each further interval. It never ends. */
  Flux<List<String>> every(Duration interval) {
    return Mono.defer(this::lookUp)
        .subscribeOn(Schedulers.boundedElastic())
        .timeout(LOOKUP_LIMIT)
        .onErrorResume(
            error -> {
              warn("Cannot look up the instances of {}, and keeps those it has: {}", error);
              return Mono.empty();
            })
        .repeatWhen(ended -> ended.delayElements(interval));
  }

  /** An application usually has both kinds of client, and a registry may be behind only one. */
  private Mono<List<String>> lookUp() {
    List<ServiceInstance> known = blocking == null ? List.of() : blocking.getInstances(service);
    Mono<List<ServiceInstance>> instances =
        known.isEmpty() && reactive != null
            ? reactive.getInstances(service).collectList()
            : Mono.just(known);
    return instances.map(this::addressesOf);
  }

  /** One instance that is registered wrongly must not hide the others. */
  private List<String> addressesOf(List<ServiceInstance> instances) {
    List<String> addresses =
        instances.stream()
            .<String>mapMulti(
                (each, out) -> {
                  try {
                    out.accept(addressOf(each));
                  } catch (IllegalArgumentException e) {
                    warn(
                        "Leaves out an instance of {} that has a bad host or " + PORT_KEY + ": {}",
                        e);
                  }
                })
            .toList();
    if (addresses.size() == instances.size()) {
      troubled.set(false);
    }
    return addresses;
  }

  private String addressOf(ServiceInstance instance) {
    Map<String, String> metadata = instance.getMetadata();
    String stated = metadata == null ? null : metadata.get(PORT_KEY);
    int chosen =
        stated != null
            ? Integer.parseInt(stated.strip())
            : port != null ? port : instance.getPort();
    String host = instance.getHost();
    if (!StringUtils.hasText(host) || chosen < 1 || chosen > 65_535) {
      throw new IllegalArgumentException(host + ":" + chosen);
    }
    return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + chosen;
  }

  /** Warns once, until a lookup has gone well again. */
  private void warn(String format, Throwable error) {
    if (troubled.compareAndSet(false, true)) {
      log.warn(format, service, error.toString());
    }
  }
}
