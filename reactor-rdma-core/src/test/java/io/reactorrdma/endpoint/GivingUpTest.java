package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.LateDispose;
import io.reactorrdma.testing.ReactorHooks;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A message or a resource that arrives just as its subscriber gives up. */
class GivingUpTest extends MessageFixture {
  GivingUpTest() {
    super(Fabric.shm());
  }

  /**
   * Has message 1 meet a timeout whose timer has fired, but whose cancel has not yet come, and
   * returns the number that the next subscriber gets.
   */
  private int numberAfterADrop(UnaryOperator<Flux<ReceivedMessage>> beforeTimeout) {
    connect();
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    Flux<ReceivedMessage> slowToCancel =
        new Flux<>() {
          @Override
          public void subscribe(CoreSubscriber<? super ReceivedMessage> subscriber) {
            server.messages(SLOT).subscribe(new FirstCancelLost<>(subscriber, cancelled));
          }
        };
    Sinks.One<Integer> timer = Sinks.one();
    beforeTimeout.apply(slowToCancel).timeout(timer.asMono()).onErrorComplete().subscribe();
    timer.tryEmitValue(0);

    send(1, 2);

    assertThat(cancelled).succeedsWithin(PATIENCE);
    return numberIn(server.messages(SLOT).blockFirst(PATIENCE).bytes());
  }

  /** Passes all on but the first cancel. To a scan, it is the subscriber behind it. */
  private static final class FirstCancelLost<T> extends ReactorHooks.PassThrough<T>
      implements Scannable {
    private final CompletableFuture<Void> cancelled;

    FirstCancelLost(CoreSubscriber<? super T> actual, CompletableFuture<Void> cancelled) {
      super(actual);
      this.cancelled = cancelled;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      actual.onSubscribe(
          new Subscription() {
            private volatile boolean lost;

            @Override
            public void request(long count) {
              subscription.request(count);
            }

            @Override
            public void cancel() {
              if (lost) {
                subscription.cancel();
                cancelled.complete(null);
              }
              lost = true;
            }
          });
    }

    @Override
    @SuppressWarnings("rawtypes") // As Scannable declares it.
    public Object scanUnsafe(Attr key) {
      return Scannable.from(actual).scanUnsafe(key);
    }

    @Override
    public String stepName() {
      return Scannable.from(actual).stepName();
    }
  }

  @Test
  void aMessageThatATimeoutDropsGoesToTheNextSubscriber() {
    assertThat(numberAfterADrop(messages -> messages)).isEqualTo(1);
  }

  @Test
  void soItDoesPastCheckpoints() {
    assertThat(numberAfterADrop(messages -> messages.checkpoint("light").checkpoint()))
        .isEqualTo(1);
  }

  @Test
  void aMessageThatAnOperatorHasSeenIsNotGivenOutTwice() {
    Queue<Integer> seen = new ConcurrentLinkedQueue<>();
    assertThat(
            numberAfterADrop(
                messages -> messages.doOnNext(message -> seen.add(numberIn(message.bytes())))))
        .isEqualTo(2);
    assertThat(seen).containsExactly(1);
  }

  @Test
  void aMessageThatIsTakenBeyondATimeoutIsNotGivenOutTwice() {
    connect();
    Mono<Integer> next =
        server.messages(SLOT).timeout(PATIENCE).next().map(message -> numberIn(message.bytes()));
    CompletableFuture<List<Integer>> taken = next.repeat(2).collectList().toFuture();

    send(1, 3);

    assertThat(taken).succeedsWithin(PATIENCE).isEqualTo(numbers(1, 3));
  }

  @Test
  void aRegionThatADisposeOrATimeoutDropsIsClosed() {
    connect();
    long before = fabric.open(ResourceTracker.Kind.REGION);

    LateDispose.of(server.register(64));
    LateDispose.of(
        server.register(64), late -> late.timeout(Mono.just(0)).onErrorComplete()::subscribe);

    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == before);
  }

  @Test
  void noCompletionIsLostAmongManyTimeouts() {
    connect();
    int count = MOST_NUMBERS - 1;
    var all =
        server
            .execute(receiveIn(0))
            .timeout(Duration.ofNanos(20_000))
            .retry()
            .map(done -> numberInSlot(0))
            .repeat(2L * count - 1)
            .buffer(count)
            .collectList()
            .toFuture();

    sending(1, count).repeat(1).blockLast(PATIENCE);

    assertThat(all).succeedsWithin(PATIENCE);
    assertThat(all.join()).hasSize(2).containsOnly(numbers(1, count));
  }
}
