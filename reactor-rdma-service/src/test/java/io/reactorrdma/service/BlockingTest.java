package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Methods that block, and the deadlines of those that have no Reactor context. */
class BlockingTest {
  private static final Duration ALLOWED = PATIENCE.dividedBy(2);

  @RegisterExtension final Ends ends = new Ends();

  private final CountDownLatch gate = new CountDownLatch(1);
  private final AtomicInteger waiting = new AtomicInteger();
  private RespClient client;
  private Work work;
  private Mono<Long> kept;

  interface Work {
    Mono<String> slow() throws InterruptedException;

    Mono<String> quick();

    Mono<String> broken();

    Mono<List<Long>> nested();

    Flux<Long> lazy();

    /** This one and the next do not block. */
    CompletableFuture<Long> future();

    Mono<Long> left();
  }

  private final class Worker implements Work {
    @Override
    public Mono<String> slow() throws InterruptedException {
      waiting.incrementAndGet();
      gate.await();
      return Mono.just("slow");
    }

    @Override
    public Mono<String> quick() {
      return Mono.just(Thread.currentThread().toString());
    }

    @Override
    public Mono<String> broken() {
      throw new NoClassDefFoundError("Driver");
    }

    @Override
    public Mono<List<Long>> nested() {
      kept = work.left();
      return Mono.just(
          List.of(
              Deadline.current().orElseThrow().remaining().toMillis(),
              kept.block(),
              work.quick().then(work.left()).block()));
    }

    @Override
    public Flux<Long> lazy() {
      return Flux.range(0, 20).map(i -> work.left().block());
    }

    @Override
    public CompletableFuture<Long> future() {
      return work.left().toFuture();
    }

    @Override
    public Mono<Long> left() {
      return Mono.deferContextual(
          context -> Mono.just(Deadline.from(context).orElseThrow().remaining().toMillis()));
    }
  }

  private void start(RespServices services) {
    RespServices blocking = services.blocking(method -> !method.getName().matches("future|left"));
    client =
        ends.serveAndConnect(
            RespHandler.builder().include(blocking.serve(Work.class, new Worker())));
    work = blocking.client(Work.class, client);
  }

  private CompletableFuture<Long> occupy(int calls) throws InterruptedException {
    Mono<String> slow = work.slow();
    CompletableFuture<Long> done =
        Flux.range(0, calls).flatMap(i -> slow, calls).count().toFuture();
    await().atMost(PATIENCE).until(() -> waiting.get() == calls);
    return done;
  }

  @AfterEach
  void finish() {
    gate.countDown();
  }

  @Test
  void everyCallStartsAtOnceAndAQuickOnePassesTheSlow() throws InterruptedException {
    start(RespServices.create());
    int calls = Math.min(1000, 40 * Runtime.getRuntime().availableProcessors());
    CompletableFuture<Long> slow = occupy(calls);

    assertThat(work.quick().block(PATIENCE))
        .contains("reactor-rdma-blocking-")
        .startsWith(Runtime.version().feature() >= 21 ? "VirtualThread" : "Thread");
    gate.countDown();
    assertThat(slow).succeedsWithin(PATIENCE).isEqualTo((long) calls);
  }

  @Test
  void pastTheBoundACallIsRefusedAndOthersGoOn() throws InterruptedException {
    start(RespServices.create().maxBlockingCalls(3).maxQueuedCalls(0));
    CompletableFuture<Long> slow = occupy(3);

    assertThatThrownBy(() -> work.quick().block(PATIENCE))
        .isInstanceOf(CallNotSentException.class)
        .hasMessageContainingAll("BUSY the call was not run", "maxBlockingCalls");
    assertThat(work.left().block(PATIENCE)).isPositive();
    gate.countDown();
    assertThat(slow).succeedsWithin(PATIENCE).isEqualTo(3L);
    await()
        .atMost(PATIENCE)
        .ignoreException(CallNotSentException.class)
        .until(() -> work.quick().block() != null);
  }

  /** Returns once the server has read every earlier call, which came on the same connection. */
  private void sync() {
    assertThat(work.left().block(PATIENCE)).isPositive();
  }

  @Test
  void callsWaitInABoundedQueueWhichACancelledOneLeaves() throws InterruptedException {
    start(RespServices.create().maxBlockingCalls(1).maxQueuedCalls(2));
    CompletableFuture<Long> slow = occupy(1);
    CompletableFuture<String> first = work.quick().toFuture();
    CompletableFuture<String> cancelled = work.slow().toFuture();
    assertThatThrownBy(() -> work.quick().block(PATIENCE))
        .hasMessageContainingAll("BUSY", "1 blocking calls are running and 2 waiting");

    cancelled.cancel(true);
    sync();
    CompletableFuture<String> second = work.quick().toFuture();
    sync();
    assertThat(List.of(first, second)).noneMatch(CompletableFuture::isDone);
    gate.countDown();
    assertThat(CompletableFuture.allOf(slow, first, second)).succeedsWithin(PATIENCE);
    assertThat(waiting).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersExecutorRunsCallsOrRefusesThemButNeverOnTheLoop(boolean callerRuns)
      throws InterruptedException {
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> new Thread(task, "the-users"),
            callerRuns
                ? new ThreadPoolExecutor.CallerRunsPolicy()
                : new ThreadPoolExecutor.AbortPolicy());
    try {
      start(RespServices.create().blockingExecutor(executor));
      CompletableFuture<Long> slow = occupy(1);
      assertThatThrownBy(() -> work.quick().block(PATIENCE))
          .hasMessageContainingAll("BUSY the call was not run", "executor");

      gate.countDown();
      assertThat(slow).succeedsWithin(PATIENCE);
      await()
          .atMost(PATIENCE)
          .ignoreExceptions()
          .until(() -> work.quick().block().contains("the-users"));
    } finally {
      executor.shutdown();
    }
  }

  interface Marked {
    @Blocking
    boolean here();

    boolean there();

    boolean nowhere();
  }

  @Test
  void theMarkCountsOnTheInterfaceOrTheImplementation() {
    Marked served =
        new Marked() {
          @Override
          public boolean here() {
            return nowhere();
          }

          @Override
          @Blocking
          public boolean there() {
            return nowhere();
          }

          @Override
          public boolean nowhere() {
            return !Schedulers.isInNonBlockingThread();
          }
        };
    Marked marked = ends.connect(RespServices.create(), Marked.class, served, Marked.class);
    assertThat(List.of(marked.here(), marked.there(), marked.nowhere()))
        .containsExactly(true, true, false);
  }

  @Test
  void anErrorOnTheThreadIsAnswered() {
    start(RespServices.create());
    assertThatThrownBy(() -> work.broken().block(PATIENCE))
        .hasMessageContaining("the handler of 'broken' failed");
  }

  interface Feed {
    Flux<Integer> events();

    Mono<Long> emit(int count);
  }

  @Test
  void aStreamsDeadlineStaysOutOfTheCallThatFeedsIt() {
    Sinks.Many<Integer> sink = Sinks.many().unicast().onBackpressureBuffer();
    AtomicReference<Thread> subscriber = new AtomicReference<>();
    Feed served =
        new Feed() {
          @Override
          public Flux<Integer> events() {
            subscriber.set(Thread.currentThread());
            return sink.asFlux();
          }

          @Override
          public Mono<Long> emit(int count) {
            for (int event = 0; event < count; event++) {
              sink.tryEmitNext(event).orThrow();
            }
            return Mono.just(Deadline.current().orElseThrow().remaining().toMillis());
          }
        };
    Feed feed =
        ends.connect(
            RespServices.create().blocking(method -> true).maxBlockingCalls(1),
            Feed.class,
            served,
            Feed.class);
    CompletableFuture<Long> watched =
        feed.events().take(1000).count().contextWrite(Deadline.after(ALLOWED)::addTo).toFuture();
    // The next call then feeds the stream.
    await().atMost(PATIENCE).until(() -> subscriber.get() != null);

    assertThat(feed.emit(1000).block(PATIENCE)).isGreaterThan(ALLOWED.toMillis() + 2);
    assertThat(watched).succeedsWithin(PATIENCE).isEqualTo(1000L);
  }

  @Test
  void theDeadlineCanBeReadAndReachesNestedCalls() {
    start(RespServices.create());
    Flux<Long> left =
        Flux.concat(
            work.nested().flatMapIterable(all -> all),
            work.lazy(),
            client.request("FUTURE").map(reply -> reply.asLong()));

    assertThat(left.contextWrite(Deadline.after(ALLOWED)::addTo).collectList().block(PATIENCE))
        .hasSize(24)
        .allSatisfy(millis -> assertThat(millis).isBetween(1L, ALLOWED.toMillis() + 2));
    assertThat(kept.block(PATIENCE))
        .as("a publisher that outlives its handler")
        .isGreaterThan(ALLOWED.toMillis() + 2);
  }
}
