package io.reactorrdma.examples.boot;

import io.reactorrdma.examples.api.Notes;
import io.reactorrdma.spring.RespController;
import org.springframework.data.redis.core.ReactiveRedisTemplate;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Ordinary WebFlux and Spring Data code, with a typed service beside it. */
@RestController
@RespController
class NotesController implements Notes {
  private static final String PREFIX = "note:";

  private final ReactiveRedisTemplate<String, String> redis;

  NotesController(ReactiveStringRedisTemplate redis) {
    this.redis = redis;
  }

  @PutMapping("/notes/{key}")
  Mono<Void> put(@PathVariable String key, @RequestBody String text) {
    return save(new Note(key, text));
  }

  @GetMapping(path = "/notes/{key}", produces = "text/plain")
  Mono<String> get(@PathVariable String key) {
    return find(key).map(Note::text);
  }

  @Override
  public Mono<Void> save(Note note) {
    return redis.opsForValue().set(PREFIX + note.key(), note.text()).then();
  }

  @Override
  public Mono<Note> find(String key) {
    return redis.opsForValue().get(PREFIX + key).map(text -> new Note(key, text));
  }

  @Override
  public Flux<Note> all() {
    return redis
        .scan(ScanOptions.scanOptions().match(PREFIX + "*").build())
        .concatMap(key -> find(key.substring(PREFIX.length())));
  }
}
