package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.benchmarks.programs.Quoting.Quote;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** A client whose calls return a {@code Mono}. */
record ReactiveStub(Function<Quote, Mono<Quote>> method) implements Quoting.Stub {
  @Override
  public Quote call(Quote draft) {
    return Objects.requireNonNull(method.apply(draft).block());
  }

  @Override
  public void start(Quote draft, Consumer<Quote> onReply) {
    method.apply(draft).subscribe(onReply, Rounds::fail);
  }
}
