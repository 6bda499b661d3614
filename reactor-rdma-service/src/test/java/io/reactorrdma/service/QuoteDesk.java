package io.reactorrdma.service;

import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import java.util.NoSuchElementException;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Serves {@link Quotes}, and counts what happens to its calls. */
final class QuoteDesk implements Quotes {
  final Sinks.One<String> gate = Sinks.one();
  final AtomicInteger started = new AtomicInteger();
  final AtomicInteger cancelled = new AtomicInteger();
  final AtomicLong produced = new AtomicLong();

  private final String name;

  QuoteDesk(String name) {
    this.name = name;
  }

  @Override
  public Mono<Quote> quote(Quote draft) {
    return Mono.just(new Quote(draft.id(), draft.item(), 2 * draft.cents()));
  }

  @Override
  public Mono<String> held() {
    return gate.asMono()
        .doOnSubscribe(subscription -> started.incrementAndGet())
        .doOnCancel(cancelled::incrementAndGet);
  }

  @Override
  public Flux<Quote> ticks(long count, int itemLength) {
    String item = "x".repeat(itemLength);
    return Flux.<Quote, Long>generate(
            () -> 0L,
            (next, sink) -> {
              produced.incrementAndGet();
              sink.next(new Quote(new UUID(0, next), item, next));
              if (next + 1 == count) {
                sink.complete();
              }
              return next + 1;
            })
        .doOnCancel(cancelled::incrementAndGet);
  }

  @Override
  public Flux<String> broken(String error) {
    return Flux.just("a", "b").concatWith(Mono.error(new RespException(error)));
  }

  @Override
  public Mono<String> fail(String how) {
    return switch (how) {
      case "politely" -> Mono.error(new RespException("SOLDOUT no more tea"));
      case "missing" -> throw new NoSuchElementException("tea");
      default -> throw new IllegalStateException("a secret");
    };
  }

  @Override
  public Mono<Long> millisLeft() {
    return Mono.deferContextual(
        context -> Mono.just(Deadline.from(context).orElseThrow().remaining().toMillis()));
  }

  @Override
  public String who() {
    return name;
  }

  @Override
  public String sleep() {
    started.incrementAndGet();
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      cancelled.incrementAndGet();
    }
    return "woken";
  }
}
