package io.reactorrdma.examples.boot;

import io.reactorrdma.channel.TransportKind;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.WebFilter;
import reactor.netty.http.server.HttpServerRequest;

/** Keeps notes in Valkey, and serves them over HTTP and RESP. */
@SpringBootApplication
public class NotesApplication {
  public static void main(String[] arguments) {
    SpringApplication.run(NotesApplication.class, arguments);
  }

  /** Tells each caller what its request came over. */
  @Bean
  WebFilter transportHeader() {
    return (exchange, chain) -> {
      HttpServerRequest request =
          ServerHttpRequestDecorator.getNativeRequest(exchange.getRequest());
      request.withConnection(
          connection ->
              exchange
                  .getResponse()
                  .getHeaders()
                  .set("Transport", TransportKind.of(connection.channel()).name()));
      return chain.filter(exchange);
    };
  }
}
