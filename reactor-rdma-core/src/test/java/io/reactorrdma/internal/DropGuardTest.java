package io.reactorrdma.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.testing.LateDispose;
import io.reactorrdma.testing.ReactorHooks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

class DropGuardTest {
  @Nested
  class Plain extends Cases {}

  @Nested
  @ReactorHooks.Each
  class Hooked extends Cases {}

  abstract static class Cases {
    private final List<String> closed = new ArrayList<>();
    private Subscriber<? super String> waiting;
    private final Mono<String> late =
        DropGuard.<String>of(
            subscriber -> {
              waiting = subscriber;
              subscriber.onSubscribe(Operators.emptySubscription());
            },
            closed::add);

    private Mono<String> prompt(String resource) {
      return DropGuard.of(Mono.just(resource), closed::add);
    }

    @Test
    void whatArrivesAfterACancelIsClosedAndDiscarded() {
      List<String> discarded = new ArrayList<>();
      late.map(String::length).doOnDiscard(String.class, discarded::add).subscribe().dispose();

      waiting.onNext("late");

      assertThat(closed).containsExactly("late");
      assertThat(discarded).containsExactly("late");
    }

    @Test
    void whatOvertakesACancelIsClosed() {
      LateDispose.of(prompt("dispose"));
      LateDispose.of(
          prompt("timeout"), source -> source.timeout(Mono.just(0)).onErrorComplete()::subscribe);
      LateDispose.of(
          prompt("further on"),
          source -> source.checkpoint().timeout(Mono.just(0), Mono.empty())::subscribe);

      assertThat(closed).containsExactly("dispose", "timeout", "further on");
    }

    @Test
    void whatArrivesAsABlockGivesUpIsClosed() {
      Duration brief = Duration.ofMillis(1);
      List<Consumer<Mono<String>>> waits =
          List.of(source -> source.block(brief), source -> source.blockOptional(brief));
      for (Consumer<Mono<String>> wait : waits) {
        closed.clear();
        assertThatThrownBy(() -> wait.accept(late)).hasMessageContaining("blocking read");
        waiting.onNext("late");
        assertThat(closed).containsExactly("late");
      }
    }

    @Test
    void whatWasTakenStaysOpenWhoeverCancelsAfterwards() {
      Mono<String> prompt = prompt("taken");
      assertThat(prompt.block()).isEqualTo("taken");
      assertThat(prompt.blockOptional()).hasValue("taken");
      assertThat(prompt.flux().blockFirst()).isEqualTo("taken");
      assertThat(prompt.timeout(Duration.ofDays(1)).flux().next().block()).isEqualTo("taken");

      List<String> taken = new ArrayList<>();
      disposeAfterwards(late.subscribe(taken::add));
      disposeAfterwards(late.flux().subscribe(taken::add));
      disposeAfterwards(late.doOnNext(taken::add).flatMap(resource -> Mono.never()).subscribe());
      List<Subscription> own = new ArrayList<>();
      late.subscribe(taken::add, null, null, own::add);
      own.get(0).request(1);
      disposeAfterwards(own.get(0)::cancel);

      assertThat(taken).hasSize(4);
      assertThat(closed).isEmpty();
    }

    @Test
    void whatOneOfSeveralSubscribersDropsStaysOpenForTheOthers() {
      Mono<String> shared = late.cache();
      List<String> taken = new ArrayList<>();
      shared.subscribe(taken::add);
      Mono.<String>fromDirect(
              timeout -> {
                timeout.onSubscribe(Operators.emptySubscription());
                shared.subscribe(timeout::onNext);
              })
          .timeout(Mono.just(0), Mono.empty())
          .subscribe(taken::add);

      waiting.onNext("shared");

      assertThat(taken).containsExactly("shared");
      assertThat(closed).isEmpty();
    }

    private void disposeAfterwards(Disposable subscription) {
      waiting.onNext("taken");
      subscription.dispose();
    }
  }
}
