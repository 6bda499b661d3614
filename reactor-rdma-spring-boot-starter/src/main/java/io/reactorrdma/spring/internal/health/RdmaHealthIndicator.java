package io.reactorrdma.spring.internal.health;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.spring.internal.listener.Listener;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** Up while each listener accepts and the client's server answers. Names each one's transport. */
public final class RdmaHealthIndicator implements ReactiveHealthIndicator {
  private final List<Listener> listeners;
  private final @Nullable RespClient client;

  /** Takes the listeners to watch, and the client to ping if there is one. */
  public RdmaHealthIndicator(List<Listener> listeners, @Nullable RespClient client) {
    this.listeners = listeners;
    this.client = client;
  }

  @Override
  public Mono<Health> health() {
    return Mono.fromSupplier(this::ofListeners)
        .flatMap(this::withClient)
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

  private Mono<Health.Builder> withClient(Health.Builder health) {
    RespClient pinged = client;
    if (pinged == null) {
      return Mono.just(health);
    }
    return pinged
        .call("PING")
        .map(
            pong ->
                pinged
                    .transport()
                    .orElseThrow(() -> new IllegalStateException("The connection has just closed")))
        .map(transport -> health.withDetail("client", Map.of("transport", transport)))
        .onErrorResume(
            failure ->
                Mono.just(
                    health.down().withDetail("client", Map.of("error", Doctor.describe(failure)))));
  }
}
