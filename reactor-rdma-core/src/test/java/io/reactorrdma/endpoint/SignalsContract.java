package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.WINDOWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.internal.counters.ResourceTracker.Kind;
import io.reactorrdma.verbs.RegionSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** Where the publishers signal, and what becomes of what nobody takes, on any provider. */
abstract class SignalsContract extends MessageFixture {
  private final BlockingQueue<Object> discarded = new LinkedTransferQueue<>();

  SignalsContract(Fabric fabric) {
    super(fabric);
  }

  private static List<String> threadsOf(Publisher<?> publisher) {
    List<String> names = new CopyOnWriteArrayList<>();
    Flux.from(publisher)
        .doOnEach(signal -> names.add(Thread.currentThread().getName()))
        .onErrorComplete()
        .blockLast(PATIENCE);
    assertThat(names).isNotEmpty();
    return names;
  }

  private static void assertOnALoop(String what, Publisher<?> publisher) {
    assertThat(threadsOf(publisher)).as(what).allMatch(name -> name.startsWith("reactor-rdma-io"));
  }

  private Mono<RdmaEndpoint> dial(RdmaListener listener) {
    return endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect);
  }

  @Test
  void slowWorkOnANewRegionHoldsUpNoConnect() {
    connect();
    CompletableFuture<Void> working = new CompletableFuture<>();
    CompletableFuture<Void> finish = new CompletableFuture<>();
    server
        .register(4096)
        .subscribe(
            region -> {
              working.complete(null);
              finish.join();
            });
    try {
      assertThat(working).succeedsWithin(PATIENCE);

      connect();

      assertThat(server.connectionEvents().blockFirst(PATIENCE))
          .isEqualTo(ConnectionEvent.ESTABLISHED);
    } finally {
      finish.complete(null);
    }
  }

  @Test
  void noPublisherSignalsOnAControlThread() {
    connect();
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    MemoryRegion region = server.register(8, WINDOWS).block(PATIENCE);
    RegionSpec impossible = RegionSpec.of(8).persistentIn(Path.of("/nonexistent"));

    assertThat(threadsOf(server.register(8))).containsOnly("reactor-rdma-register");
    assertOnALoop("a failed register", server.register(impossible));
    assertOnALoop("bindWindow", server.bindWindow(region, 0, 8, REMOTE_READ));
    region.close();
    assertOnALoop("a failed bindWindow", server.bindWindow(region, 0, 8, REMOTE_READ));
    assertOnALoop("listen", endpoints.listen(fabric.address(0)).delayUntil(RdmaListener::close));
    assertOnALoop("a failed listen", endpoints.listen(listener.localAddress()));
    assertOnALoop("a failed connect", resolve(endpoints, fabric.address(1)).connect());
    dial(listener).onErrorComplete().subscribe();
    ConnectRequest request = take(requests);
    assertOnALoop("reject", request.reject("no"));
    assertOnALoop("a failed accept", request.accept());
    assertOnALoop("close", server.close());
    assertOnALoop("events", server.events());
    assertOnALoop("closing a listener", listener.close());
  }

  @Test
  void aCancelThatComesAfterTheValueTakesNothingBack() {
    connect();
    MemoryRegion region = server.register(8, WINDOWS).flux().next().block(PATIENCE);
    region.put(0, bytesOf(5));

    MemoryWindow window = server.bindWindow(region, 0, 8, REMOTE_READ).flux().blockFirst(PATIENCE);
    server.register(1).block(PATIENCE); // The control thread has now done all that came before.

    client.execute(WorkRequest.read(outbox, 0, 8, window.descriptor(), 0)).block(PATIENCE);
    assertThat(numberIn(outbox.get(0, 8))).isEqualTo(5);
  }

  /** Subscribes, asks for nothing, and cancels when the resource has been made. */
  private void cancelUnasked(Mono<?> maker, Kind kind) {
    int before = fabric.open(kind);
    var subscriber =
        new BaseSubscriber<Object>() {
          @Override
          protected void hookOnSubscribe(Subscription subscription) {}
        };
    maker.doOnDiscard(Object.class, discarded::add).subscribe(subscriber);
    await().atMost(PATIENCE).until(() -> fabric.open(kind) > before);
    subscriber.cancel();
    await().atMost(PATIENCE).until(() -> fabric.open(kind) == before);
  }

  @Test
  void whatIsMadeForASubscriberThatCancelsIsClosedAndDiscarded() {
    connect();

    cancelUnasked(server.register(8), Kind.REGION);

    assertThat(take(discarded)).isInstanceOf(MemoryRegion.class);
    cancelUnasked(endpoints.resolve(fabric.address(1)), Kind.QUEUE_PAIR);
  }

  @Test
  void workThatACancelLeavesUndoneOrUnreportedIsDiscarded() {
    connect(endpoints.settings(settings -> settings.withQueueDepth(4)), endpoints);
    Flux<WorkRequest> four = Flux.range(1, 4).map(this::sendOf);
    WorkRequest unposted = sendOf(5);
    var posted = client.completions(four).doOnDiscard(Completion.class, discarded::add).subscribe();
    var queued =
        client.execute(unposted).doOnDiscard(WorkRequest.class, discarded::add).subscribe();
    settle(client);

    posted.dispose();
    queued.dispose();
    server.completions(Flux.range(0, 4).map(this::receiveIn)).blockLast(PATIENCE);

    await().atMost(PATIENCE).until(() -> discarded.size() == 5);
    assertThat(discarded).containsOnlyOnce(unposted);
  }

  @Test
  void closingAListenerRejectsAndDiscardsTheRequestsThatHadNoDemand() {
    RdmaListener listener = listen(endpoints.settings(settings -> settings.withBacklog(1)));
    var one = dial(listener).toFuture();
    var other = dial(listener).toFuture();
    assertThat(failureOf(Mono.fromFuture(CompletableFuture.anyOf(one, other))))
        .hasMessageContaining("backlog");

    StepVerifier.create(listener.requests().doOnDiscard(Object.class, discarded::add), 0)
        .then(() -> listener.close().block(PATIENCE))
        .expectComplete()
        .verify(PATIENCE);

    assertThat(take(discarded)).isInstanceOf(ConnectRequest.class);
    assertThat(failureOf(Mono.fromFuture(one))).isInstanceOf(ConnectionRejectedException.class);
    assertThat(failureOf(Mono.fromFuture(other))).isInstanceOf(ConnectionRejectedException.class);
  }

  @Test
  void usingWhenAndPublishOnLeakNothingWhereverATimeoutFalls() {
    RdmaListener listener = listen(endpoints);
    listener
        .requests()
        .publishOn(Schedulers.parallel())
        .flatMap(
            request ->
                Mono.usingWhen(request.accept(), each -> each.events().then(), RdmaEndpoint::close)
                    .onErrorComplete())
        .subscribe();
    Mono<?> use =
        Mono.usingWhen(
            dial(listener),
            endpoint ->
                endpoint
                    .register(8, WINDOWS)
                    .publishOn(Schedulers.parallel())
                    .flatMap(region -> endpoint.bindWindow(region, 0, 8, REMOTE_READ)),
            RdmaEndpoint::close);
    Duration whole = use.timed().block(PATIENCE).elapsedSinceSubscription();

    Flux.range(1, 12)
        .concatMap(
            step -> use.timeout(whole.multipliedBy(step * step).dividedBy(144), Mono.empty()))
        .blockLast(PATIENCE);

    await().atMost(PATIENCE).until(() -> fabric.open(Kind.QUEUE_PAIR) == 0);
  }

  private static void fatal(Object signal) {
    throw new StackOverflowError("thrown by the test");
  }

  @Test
  void anErrorFromASubscriberToCompletionsEndsOnlyThatConnection() {
    RdmaEndpoints onOneLoop = endpoints.runOn(Fabric.PLAIN_LOOP);
    connect(endpoints, onOneLoop);
    RdmaEndpoint harmed = server;
    var outcome =
        server
            .completions(Flux.range(0, 4).map(this::receiveIn))
            .doOnNext(SignalsContract::fatal)
            .then()
            .toFuture();
    Mono<Void> trigger = client.executeAll(Mono.just(sendOf(1)).repeat(3)).onErrorComplete();
    connect(endpoints, onOneLoop);

    trigger.block(PATIENCE);

    assertThat(failureOf(Mono.fromFuture(outcome))).hasCauseInstanceOf(StackOverflowError.class);
    assertThat(failureOf(harmed.events())).hasCauseInstanceOf(StackOverflowError.class);
    var received = server.execute(receiveIn(0)).map(done -> numberOf(done)).toFuture();
    send(7, 7);
    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(7);
  }

  @Test
  void anErrorFromASubscriberAtTheEndDoesNotKeepTheEndpointFromClosing() {
    connect();
    server.events().subscribe(SignalsContract::fatal, null, () -> fatal(this));
    server.execute(receiveIn(0)).subscribe(null, null, () -> fatal(this));
    var other = server.execute(receiveIn(1)).toFuture();

    peerCloses();

    assertThat(other).succeedsWithin(PATIENCE).isNull();
    assertThat(server.close().toFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void anErrorFromTheSubscriberToRequestsCostsOnlyThatRequest() {
    RdmaListener listener = listen(endpoints);
    AtomicBoolean first = new AtomicBoolean(true);
    listener
        .requests()
        .flatMap(
            request -> {
              if (first.getAndSet(false)) {
                fatal(request);
              }
              return request.accept();
            },
            1)
        .subscribe(this::closeLater);

    assertThat(failureOf(dial(listener))).isInstanceOf(ConnectionRejectedException.class);

    assertThat(dial(listener).doOnNext(this::closeLater).toFuture()).succeedsWithin(PATIENCE);
  }
}
