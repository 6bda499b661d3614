package io.reactorrdma.spring.internal.health;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.spring.internal.listener.Listener;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** Up while each listener accepts and each client's server answers. Names each one's transport. */
public final class RdmaHealthIndicator implements ReactiveHealthIndicator {
  /** Above the wait for a fallback. During an outage a client would hold a ping for far longer. */
  private static final Duration PING_LIMIT = Duration.ofSeconds(5);

  private final List<Listener> listeners;
  private final Map<String, RespClient> clients = new LinkedHashMap<>();

  /** Takes the listeners to watch, the main client if there is one, and the others by name. */
  public RdmaHealthIndicator(
      List<Listener> listeners, @Nullable RespClient main, Map<String, RespClient> named) {
    this.listeners = listeners;
    if (main != null) {
      clients.put("client", main);
    }
    named.forEach((name, client) -> clients.put("clients." + name, client));
  }

  @Override
  public Mono<Health> health() {
    return Flux.fromIterable(clients.entrySet())
        .flatMapSequential(client -> ping(client.getKey(), client.getValue()))
        .collect(this::ofListeners, (health, outcome) -> outcome.accept(health))
        .map(Health.Builder::build);
  }

  private Health.Builder ofListeners() {
    Health.Builder health = Health.up();
    for (Listener listener : listeners) {
      DisposableServer server = listener.bound();
      if (!listener.isNeeded()) {
        continue;
      }
      if (server == null || !server.channel().isActive()) {
        health.down().withDetail(listener.name(), Map.of("error", "It is not listening"));
      } else {
        health.withDetail(
            listener.name(),
            Map.of(
                "address",
                Listener.address(server),
                "transport",
                TransportKind.of(server.channel())));
      }
    }
    return health;
  }

  private static Mono<Consumer<Health.Builder>> ping(String name, RespClient client) {
    String silent = "PING had no answer within " + PING_LIMIT.toSeconds() + " s";
    return client
        .call("PING")
        .timeout(PING_LIMIT, Mono.error(() -> new TimeoutException(silent)))
        .map(
            pong ->
                client
                    .transport()
                    .orElseThrow(() -> new IllegalStateException("The connection has just closed")))
        .<Consumer<Health.Builder>>map(
            transport -> health -> health.withDetail(name, Map.of("transport", transport)))
        .onErrorResume(
            failure ->
                Mono.just(
                    health ->
                        health.down().withDetail(name, Map.of("error", Doctor.describe(failure)))));
  }
}
