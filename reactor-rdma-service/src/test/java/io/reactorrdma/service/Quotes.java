package io.reactorrdma.service;

import java.util.UUID;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The service that most of the tests call. */
interface Quotes {
  record Quote(UUID id, String item, long cents) {
    static Quote of(String item) {
      return new Quote(UUID.randomUUID(), item, 100);
    }
  }

  /** Doubles the price. */
  Mono<Quote> quote(Quote draft);

  /** Answers once {@link QuoteDesk#gate} has a value. */
  Mono<String> held();

  /** Counts from 0, with items of this many characters. */
  Flux<Quote> ticks(long count, int itemLength);

  /** Gives two elements, and then fails with this error. */
  Flux<String> broken(String error);

  Mono<String> fail(String how);

  Mono<Long> millisLeft();

  String who();

  /** Blocks until it is interrupted. */
  String sleep();
}
