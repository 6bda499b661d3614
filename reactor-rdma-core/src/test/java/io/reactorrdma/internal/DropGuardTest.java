package io.reactorrdma.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** A resource that is already on its way when its subscriber gives up. */
class DropGuardTest {
  private static final String UPGRADE = "Reactor's subscribers have changed: adapt DropGuard";

  private final List<String> closed = new ArrayList<>();
  private Subscriber<? super String> waiting;

  /** Hears no cancel, and emits when the test says. */
  private final Mono<String> late =
      DropGuard.of(
          Mono.<String>fromDirect(
              subscriber -> {
                waiting = subscriber;
                subscriber.onSubscribe(Operators.emptySubscription());
              }),
          closed::add);

  private void emit(String resource) {
    waiting.onNext(resource);
    waiting.onComplete();
  }

  @Test
  void whatArrivesAfterItsSubscriberGaveUpIsClosedOnce() {
    late.subscribe().dispose();
    emit("dispose");
    assertThatThrownBy(() -> late.block(Duration.ofMillis(1))).hasMessageContaining("Timeout");
    emit("block");
    assertThatThrownBy(() -> late.blockOptional(Duration.ofMillis(1)))
        .hasMessageContaining("Timeout");
    emit("blockOptional");
    late.timeout(Mono.just(0)).onErrorComplete().subscribe();
    emit("timeout");

    assertThat(closed).as(UPGRADE).containsExactly("dispose", "block", "blockOptional", "timeout");
  }

  @Test
  void whatWasTakenStaysOpenWhoeverCancelsAfterwards() {
    Mono<String> prompt = DropGuard.of(Mono.just("taken"), closed::add);
    assertThat(prompt.block()).isEqualTo("taken");
    assertThat(prompt.blockOptional()).hasValue("taken");
    assertThat(prompt.flux().blockFirst()).isEqualTo("taken");
    assertThat(prompt.timeout(Duration.ofDays(1)).flux().next().block()).isEqualTo("taken");

    List<String> taken = new ArrayList<>();
    List<Consumer<Mono<String>>> users =
        List.of(
            source -> disposeAfterwards(source.subscribe(taken::add)),
            source -> disposeAfterwards(source.flux().subscribe(taken::add)),
            source ->
                disposeAfterwards(
                    source.doOnNext(taken::add).flatMap(resource -> Mono.never()).subscribe()));
    users.forEach(user -> user.accept(late));

    List<Subscription> own = new ArrayList<>();
    late.subscribe(taken::add, null, null, own::add);
    own.get(0).request(1);
    disposeAfterwards(own.get(0)::cancel);

    assertThat(taken).hasSize(users.size() + 1);
    assertThat(closed).as(UPGRADE).isEmpty();
  }

  private void disposeAfterwards(Disposable subscription) {
    waiting.onNext("taken");
    subscription.dispose();
  }
}
