package io.reactorrdma.examples.api;

import io.reactorrdma.spring.RespCommand;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The notes service. One application implements this interface, and the other calls it. */
public interface Notes {
  /** It travels as JSON. */
  record Note(String key, String text) {}

  @RespCommand("NOTES SAVE")
  Mono<Void> save(Note note);

  @RespCommand("NOTES FIND")
  Mono<Note> find(String key);

  /** Streams every note, no faster than the caller takes them. */
  @RespCommand("NOTES ALL")
  Flux<Note> all();
}
