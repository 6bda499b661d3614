package io.reactorrdma.benchmarks.programs;

import org.springframework.http.MediaType;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;

/** WebFlux at its quickest, a functional route with no filters, and {@code WebClient}, on TCP. */
final class WebFluxQuoting implements Quoting {
  @Override
  public int serve(String host) {
    HttpHandler routes =
        RouterFunctions.toHttpHandler(
            RouterFunctions.route().POST("/quote", WebFluxQuoting::quote).build());
    return Transport.EPOLL
        .httpServer(host)
        .handle(new ReactorHttpHandlerAdapter(routes))
        .bindNow()
        .port();
  }

  private static Mono<ServerResponse> quote(ServerRequest request) {
    return request
        .bodyToMono(Quote.class)
        .flatMap(
            draft ->
                ServerResponse.ok()
                    .contentType(MediaType.APPLICATION_JSON)
                    .bodyValue(draft.priced()));
  }

  @Override
  public Stub dial(String host, int port) {
    WebClient client =
        WebClient.builder()
            .clientConnector(new ReactorClientHttpConnector(Transport.EPOLL.httpClient(host, port)))
            .baseUrl("http://" + host + ":" + port + "/quote")
            .build();
    return new ReactiveStub(
        draft ->
            client
                .post()
                .contentType(MediaType.APPLICATION_JSON)
                .bodyValue(draft)
                .retrieve()
                .bodyToMono(Quote.class));
  }
}
