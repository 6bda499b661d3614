package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.TimeoutRace;
import io.reactorrdma.testing.LateDispose;
import io.reactorrdma.verbs.internal.ResourceTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A value that reaches a timeout after its timer has fired, but before its cancel has arrived. */
class TimeoutRaceTest extends MessageFixture {
  private static final String UPGRADE = "Reactor's timeout has changed: adapt TimeoutRace";

  TimeoutRaceTest() {
    super(Fabric.shm());
  }

  /** Emits one value whatever happens, and notes what the cancels inside that look like. */
  private static final class Source implements Publisher<Integer>, Subscription {
    final List<Boolean> dropping = new ArrayList<>();
    Subscriber<? super Integer> subscriber;

    @Override
    public void subscribe(Subscriber<? super Integer> newcomer) {
      subscriber = newcomer;
      newcomer.onSubscribe(this);
    }

    @Override
    public void request(long count) {}

    @Override
    public void cancel() {
      dropping.add(TimeoutRace.isDropping());
    }

    List<Boolean> emit() {
      dropping.clear();
      subscriber.onNext(1);
      return dropping;
    }
  }

  private static void assertDropIsSeen(Function<Source, Publisher<Integer>> expired) {
    Source source = new Source();
    Flux.from(expired.apply(source)).onErrorComplete().subscribe();

    assertThat(TimeoutRace.isTimeout(source.subscriber)).as(UPGRADE).isTrue();
    assertThat(source.emit()).as(UPGRADE).containsExactly(true);
  }

  @Test
  void aDropIsRecognisedForAFluxAndAMono() {
    assertDropIsSeen(source -> Flux.from(source).timeout(Mono.just(0)));
    assertDropIsSeen(source -> Mono.fromDirect(source).timeout(Mono.just(0)));
    assertDropIsSeen(
        source -> Flux.from(source).timeout(Mono.just(0), v -> Mono.never(), Mono.empty()));
  }

  @Test
  void aValueThatIsTakenBeyondTheTimeoutIsNoDrop() {
    Source source = new Source();
    Flux.from(source).timeout(Duration.ofDays(1)).next().subscribe();

    assertThat(source.emit()).as(UPGRADE).containsExactly(false);
  }

  /** Sits where the timeout sees its subscription, and loses the timer's own cancel on the way. */
  private static <T> Mono<T> withSlowCancel(Mono<T> source) {
    return Mono.fromDirect(
        timeout ->
            source
                .doOnNext(timeout::onNext)
                .subscribe(
                    new BaseSubscriber<T>() {
                      @Override
                      protected void hookOnSubscribe(Subscription subscription) {
                        timeout.onSubscribe(
                            new Subscription() {
                              private int cancels;

                              @Override
                              public void request(long count) {}

                              @Override
                              public void cancel() {
                                if (++cancels == 2) {
                                  subscription.cancel();
                                }
                              }
                            });
                        requestUnbounded();
                      }
                    }));
  }

  @Test
  void aResourceThatATimeoutDropsIsClosed() {
    CompletableFuture<String> made = new CompletableFuture<>();
    CompletableFuture<String> closed = new CompletableFuture<>();
    Mono<String> maker =
        Handoff.of(
            Signals.on(Fabric.PLAIN_LOOP.next()),
            () -> made,
            resource -> resource.thenAccept(closed::complete));
    Sinks.One<Integer> timer = Sinks.one();
    withSlowCancel(maker).timeout(timer.asMono()).onErrorComplete().subscribe();
    timer.tryEmitValue(0);
    assertThat(closed).isNotDone();

    made.complete("resource");

    assertThat(closed).succeedsWithin(PATIENCE).isEqualTo("resource");
  }

  @Test
  void aRegionThatADisposeDropsIsClosed() {
    connect();
    long before = fabric.open(ResourceTracker.Kind.REGION);

    LateDispose.of(server.register(64));

    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == before);
  }

  @Test
  void noMessageIsLostAmongThousandsOfTimeouts() {
    connect();
    int count = MOST_NUMBERS - 1;
    var all =
        server
            .execute(receiveIn(0))
            .timeout(Duration.ofNanos(20_000))
            .retry()
            .map(done -> numberInSlot(0))
            .repeat(8L * count - 1)
            .buffer(count)
            .collectList()
            .toFuture();

    sending(1, count).repeat(7).blockLast(PATIENCE);

    assertThat(all).succeedsWithin(PATIENCE);
    assertThat(all.join()).hasSize(8).containsOnly(numbers(1, count));
  }
}
