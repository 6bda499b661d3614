package io.reactorrdma.examples.reader;

import io.reactorrdma.examples.api.Notes;
import io.reactorrdma.examples.api.Notes.Note;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls the notes service over RDMA: through its interface, and with a {@code WebClient}. */
@RestController
class ReaderController {
  private final Notes notes;
  private final WebClient web;

  ReaderController(
      Notes notes,
      WebClient.Builder builder,
      @Qualifier("rdmaClientHttpConnector") ClientHttpConnector rdma,
      @Value("${notes.url}") String url) {
    this.notes = notes;
    this.web = builder.clientConnector(rdma).baseUrl(url).build();
  }

  @GetMapping("/read")
  Flux<Note> all() {
    return notes.all();
  }

  @GetMapping("/read/{key}")
  Mono<Note> read(@PathVariable String key) {
    return notes.find(key);
  }

  @GetMapping(path = "/relay/{key}", produces = "text/plain")
  Mono<String> relay(@PathVariable String key) {
    return web.get()
        .uri("/notes/{key}", key)
        .retrieve()
        .toEntity(String.class)
        .filter(reply -> reply.hasBody())
        .map(reply -> reply.getBody() + " (over " + reply.getHeaders().getFirst("Transport") + ")");
  }
}
