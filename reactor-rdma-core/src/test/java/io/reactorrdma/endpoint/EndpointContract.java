package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.LOCAL_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

/** What the publishers do, on any provider. */
abstract class EndpointContract extends EndpointFixture {
  EndpointContract(Fabric fabric) {
    super(fabric);
  }

  /** Sends each message back from the slot that it came to, with nothing but the publishers. */
  private static Mono<Void> echo(RdmaEndpoint endpoint) {
    int slots = 8;
    int size = 1024;
    return endpoint
        .register((long) slots * size, LOCAL_WRITE)
        .flatMapMany(
            memory -> {
              Sinks.Many<WorkRequest> free = Sinks.many().unicast().onBackpressureBuffer();
              LongConsumer refill = at -> free.tryEmitNext(WorkRequest.receive(memory, at, size));
              IntStream.range(0, slots).forEach(slot -> refill.accept((long) slot * size));
              Flux<WorkRequest> replies =
                  endpoint
                      .completions(free.asFlux())
                      .map(in -> WorkRequest.send(memory, in.request().offset(), in.length()));
              return endpoint
                  .completions(replies)
                  .doOnNext(out -> refill.accept(out.request().offset()));
            })
        .then();
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void anEchoWrittenOnlyOnThePublishersReturnsEveryMessage() {
    RdmaListener listener = listen(endpoints);
    CompletableFuture<Void> served =
        listener
            .requests()
            .next()
            .flatMap(
                request ->
                    Mono.usingWhen(request.accept(), EndpointContract::echo, RdmaEndpoint::close))
            .toFuture();
    RdmaEndpoint caller = resolve(endpoints, listener.localAddress()).connect().block(PATIENCE);
    MemoryRegion memory = caller.register(2048, LOCAL_WRITE).block(PATIENCE);

    for (int length = 0; length <= 1024; length += 16) {
      memory.put(0, randomBytes(length));
      WorkRequest receive = WorkRequest.receive(memory, 1024, 1024);
      List<Completion> done =
          caller
              .completions(Flux.just(receive, WorkRequest.send(memory, 0, length)))
              .collectList()
              .block(PATIENCE);
      assertThat(done).extracting(Completion::length).containsExactly(length, length);
      assertThat(memory.get(1024, length)).isEqualTo(randomBytes(length));
    }

    caller.close().block(PATIENCE);
    assertThat(served).succeedsWithin(PATIENCE);
  }

  @Test
  void eventsTellTheWholeLifeOfAConnection() {
    connect();

    server.close().block(PATIENCE);

    assertThat(client.events().map(CmEvent::type).collectList().block(PATIENCE))
        .containsExactly(
            CmEventType.ADDRESS_RESOLVED,
            CmEventType.ROUTE_RESOLVED,
            CmEventType.ESTABLISHED,
            CmEventType.DISCONNECTED);
  }

  @Test
  void privateDataAndTheSourceAddressReachTheOtherSide() {
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    client = resolve(endpoints.source(fabric.address(23456)), listener.localAddress());
    var connected = client.connect(randomBytes(10)).toFuture();

    ConnectRequest request = take(requests);
    closeLater(request.prepare().block(PATIENCE)).accept(randomBytes(20)).block(PATIENCE);

    assertThat(request.privateData()).startsWith(randomBytes(10));
    assertThat(request.remoteAddress())
        .isEqualTo(fabric.address(23456))
        .isEqualTo(client.localAddress());
    assertThat(connected).succeedsWithin(PATIENCE);
    assertThat(client.provider()).isSameAs(fabric.provider);
    assertThat(client.events().elementAt(2).block(PATIENCE).privateData())
        .startsWith(randomBytes(20));
  }

  @Test
  void aRejectionShowsItsReasonAsPlainText() {
    RdmaListener listener = listen(endpoints);
    listener.requests().flatMap(request -> request.reject("not\r\nnow \033[31m%s")).subscribe();

    assertThat(failureOf(resolve(endpoints, listener.localAddress()).connect()))
        .isInstanceOf(ConnectException.class)
        .hasMessageEndingWith("): not??now ?[31m%s");
  }

  @Test
  void aRefusedConnectionNamesTheAddress() {
    assertThat(failureOf(endpoints.resolve(fabric.address(1)).flatMap(RdmaEndpoint::connect)))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("Connection refused")
        .hasMessageContaining(fabric.address(1).getHostString() + ":1");
  }

  @Test
  void aRequestIsAnsweredOnlyOnce() {
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    var connected = resolve(endpoints, listener.localAddress()).connect().toFuture();
    ConnectRequest request = take(requests);

    closeLater(request.accept().block(PATIENCE));

    assertThat(failureOf(request.accept())).hasMessageContaining("answered already");
    assertThat(failureOf(request.reject("late"))).hasMessageContaining("answered already");
    assertThat(connected).succeedsWithin(PATIENCE);
  }

  @Test
  void requestsPastTheBacklogAreRejectedAndTheRestWaitForDemand() {
    RdmaListener listener = listen(endpoints.settings(settings -> settings.withBacklog(2)));
    List<CompletableFuture<RdmaEndpoint>> attempts =
        Stream.generate(() -> resolve(endpoints, listener.localAddress()).connect().toFuture())
            .limit(3)
            .toList();
    assertThat(CompletableFuture.anyOf(attempts.toArray(CompletableFuture<?>[]::new)))
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("backlog of 2");

    listener
        .requests()
        .take(2)
        .flatMap(ConnectRequest::accept)
        .doOnNext(this::closeLater)
        .blockLast(PATIENCE);

    await().atMost(PATIENCE).until(() -> attempts.stream().allMatch(CompletableFuture::isDone));
    assertThat(attempts).filteredOn(CompletableFuture::isCompletedExceptionally).hasSize(1);
  }

  @Test
  void aRequestThatNobodyAnswersIsRejectedInTime() {
    RdmaListener listener =
        listen(endpoints.settings(settings -> settings.withConnectTimeout(Duration.ofMillis(100))));

    assertThat(failureOf(resolve(endpoints, listener.localAddress()).connect()))
        .hasMessageContaining("did not answer");
  }

  @Test
  void aCancelledConnectLeavesNothingAtEitherEnd() {
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    Disposable attempt =
        endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect).subscribe();
    ConnectRequest request = take(requests);

    attempt.dispose();

    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 0);
    assertThat(failureOf(request.accept())).isInstanceOf(IOException.class);
  }

  @Test
  void requestsThatWereWithdrawnNeitherFillTheBacklogNorReachTheSubscriber() {
    RdmaListener listener =
        listen(
            endpoints.settings(
                settings -> settings.withBacklog(8).withConnectTimeout(Duration.ofSeconds(2))));
    Mono<RdmaEndpoint> connect =
        endpoints.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect);
    Flux.range(0, 8).flatMap(i -> connect.onErrorComplete()).blockLast(PATIENCE);

    var connected = connect.doOnNext(this::closeLater).toFuture();
    closeLater(listener.requests().next().flatMap(ConnectRequest::accept).block(PATIENCE));

    assertThat(connected).succeedsWithin(PATIENCE);
  }

  @Test
  void aStreamOfWorkThatIsIdleEndsWithItsConnection() {
    connect();
    var before = client.completions(Flux.never()).then().toFuture();

    server.close().block(PATIENCE);

    assertThat(before).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("closed");
    assertThat(failureOf(client.completions(Flux.never()))).hasMessageContaining("closed");
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void demandGatesThePostingOfWork() {
    connect();
    MemoryRegion memory = server.register(1, LOCAL_WRITE).block(PATIENCE);
    server.completions(Mono.just(WorkRequest.receive(memory, 0, 1)).repeat()).subscribe();
    AtomicInteger taken = new AtomicInteger();
    WorkRequest send = WorkRequest.send(client.register(1).block(PATIENCE), 0, 1);
    Flux<WorkRequest> work =
        Flux.range(0, 1000).map(i -> send).doOnNext(request -> taken.incrementAndGet());

    StepVerifier.create(client.completions(work), 3)
        .expectNextCount(3)
        .expectNoEvent(Duration.ofMillis(100))
        .then(() -> assertThat(taken).hasValue(3))
        .thenRequest(Long.MAX_VALUE)
        .expectNextCount(997)
        .expectComplete()
        .verify(PATIENCE);
  }

  @Test
  void aMessageSentJustBeforeTheCloseIsReadableAfterIt() {
    connect();
    MemoryRegion inbox = server.register(100, LOCAL_WRITE).block(PATIENCE);
    var received =
        server
            .completions(Flux.just(0, 50).map(at -> WorkRequest.receive(inbox, at, 50)))
            .count()
            .toFuture();
    MemoryRegion outbox = client.register(50).block(PATIENCE).put(0, randomBytes(50));

    client
        .completions(Mono.just(WorkRequest.send(outbox, 0, 50)))
        .then(client.close())
        .block(PATIENCE);

    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(1L);
    assertThat(inbox.get(0, 50)).isEqualTo(randomBytes(50));
    assertThatThrownBy(() -> outbox.get(0, 1)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void aFailedRequestGivesItsStatusAndEndsTheConnection() {
    connect();
    WorkRequest small = WorkRequest.receive(server.register(4, LOCAL_WRITE).block(PATIENCE), 0, 4);
    WorkRequest large = WorkRequest.send(client.register(5).block(PATIENCE), 0, 5);
    client.completions(Mono.just(large)).onErrorComplete().subscribe();

    assertThat(failureOf(server.completions(Mono.just(small))))
        .isInstanceOfSatisfying(
            WorkFailedException.class,
            e -> assertThat(e.status()).isEqualTo(CompletionStatus.LOCAL_LENGTH_ERROR));
    assertThat(failureOf(server.events())).hasMessageContaining("longer than the buffer");
  }

  @Test
  void aRegionClosedWithWorkInFlightOutlivesThatWork() {
    connect();
    MemoryRegion inbox = server.register(8, LOCAL_WRITE).block(PATIENCE);
    WorkRequest receive = WorkRequest.receive(inbox, 0, 8);
    var received = server.completions(Mono.just(receive)).single().toFuture();
    MemoryRegion outbox = client.register(8).block(PATIENCE);
    // Work on one endpoint is taken in order, so after this the receive has been posted.
    server.completions(Mono.empty()).blockLast(PATIENCE);

    int regions = fabric.open(ResourceTracker.Kind.REGION);
    inbox.close();
    assertThat(failureOf(server.completions(Mono.just(receive)))).hasMessageContaining("closed");
    assertThat(fabric.open(ResourceTracker.Kind.REGION)).isEqualTo(regions);
    client.completions(Mono.just(WorkRequest.send(outbox, 0, 8))).blockLast(PATIENCE);

    assertThat(received).succeedsWithin(PATIENCE);
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == regions - 1);
  }

  @Test
  void misuseIsRefusedWithoutHarmToTheConnection() {
    connect();
    MemoryRegion memory = server.register(8).block(PATIENCE);

    assertThatThrownBy(() -> WorkRequest.send(memory, 4, 5))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> WorkRequest.receive(memory, 0, 8)).hasMessageContaining("LOCAL_WRITE");
    assertThatThrownBy(() -> client.connect(new byte[57])).hasMessageContaining("at most 56");
    assertThatThrownBy(client::accept).hasMessageContaining("use connect");
    assertThat(failureOf(client.connect())).hasMessageContaining("only once");
    assertThat(failureOf(client.completions(Mono.just(WorkRequest.send(memory, 0, 8)))))
        .hasMessageContaining("endpoint that made it");
    assertThat(fabric.open(ResourceTracker.Kind.QUEUE_PAIR)).isEqualTo(2);
  }
}
