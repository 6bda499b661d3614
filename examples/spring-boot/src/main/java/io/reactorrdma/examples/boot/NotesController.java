package io.reactorrdma.examples.boot;

import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import org.springframework.data.redis.core.ReactiveRedisTemplate;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Ordinary WebFlux and Spring Data code, with one RESP command beside it. */
@RestController
@RespController
class NotesController {
  private final ReactiveRedisTemplate<String, String> redis;

  NotesController(ReactiveStringRedisTemplate redis) {
    this.redis = redis;
  }

  @PutMapping("/notes/{key}")
  Mono<Void> put(@PathVariable String key, @RequestBody String text) {
    return redis.opsForValue().set("note:" + key, text).then();
  }

  @GetMapping(path = "/notes/{key}", produces = "text/plain")
  @RespCommand("NOTE")
  Mono<String> get(@PathVariable String key) {
    return redis.opsForValue().get("note:" + key);
  }
}
