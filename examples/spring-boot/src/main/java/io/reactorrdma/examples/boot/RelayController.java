package io.reactorrdma.examples.boot;

import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.core.env.Environment;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Calls a service over RDMA with a {@code WebClient}. The service is this application itself. */
@RestController
class RelayController {
  private final WebClient client;
  private final Environment environment;

  RelayController(
      WebClient.Builder builder,
      @Qualifier("rdmaClientHttpConnector") ClientHttpConnector rdma,
      Environment environment) {
    this.client = builder.clientConnector(rdma).build();
    this.environment = environment;
  }

  @GetMapping(path = "/relay/{key}", produces = "text/plain")
  Mono<String> relay(@PathVariable String key) {
    String peer =
        environment.resolveRequiredPlaceholders(
            "http://${server.address}:${local.rdma.webflux.port}");
    return client
        .get()
        .uri(peer + "/notes/{key}", key)
        .retrieve()
        .toEntity(String.class)
        .filter(reply -> reply.hasBody())
        .map(reply -> reply.getBody() + " (over " + reply.getHeaders().getFirst("Transport") + ")");
  }
}
