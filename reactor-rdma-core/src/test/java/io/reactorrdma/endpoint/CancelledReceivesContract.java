package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.LOCAL_WRITE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static io.reactorrdma.verbs.Access.WINDOWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** What a cancelled receive catches reaches the next receive, on any provider. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class CancelledReceivesContract extends MessageFixture {
  CancelledReceivesContract(Fabric fabric) {
    super(fabric);
  }

  private int receive(int slot) {
    assertThat(server.execute(receiveIn(slot)).block(PATIENCE).length()).isEqualTo(SLOT);
    return numberInSlot(slot);
  }

  private Flux<WorkRequest> everySlot() {
    return Flux.range(0, SLOTS).map(this::receiveIn);
  }

  @Test
  void noMessageVanishesAfterTimeoutsAndRetries() {
    connect();
    AtomicInteger timeouts = new AtomicInteger();
    var received =
        server
            .execute(receiveIn(0))
            .timeout(Duration.ofMillis(20))
            .doOnError(timeout -> timeouts.incrementAndGet())
            .retry()
            .map(done -> numberInSlot(0))
            .repeat(5)
            .collectList()
            .toFuture();
    await().atMost(PATIENCE).until(() -> timeouts.get() >= 3);

    send(1, 6);

    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(numbers(1, 6));
  }

  @Test
  void whatNextLeavesBehindReachesLaterReceivesInOrder() {
    connect();
    var first = server.completions(everySlot()).next().map(done -> numberOf(done)).toFuture();

    send(1, SLOTS);

    assertThat(first).succeedsWithin(PATIENCE).isEqualTo(1);
    assertThat(List.of(receive(0), receive(3), receive(0))).isEqualTo(numbers(2, 4));
  }

  @Test
  void takingAFewAtATimeFromAStreamThatRunsAheadLosesNothing() {
    connect();
    var sent = sending(1, 12).toFuture();

    Flux<Integer> three = server.completions(everySlot()).take(3, false).map(d -> numberOf(d));

    assertThat(three.repeat(3).collectList().block(PATIENCE)).isEqualTo(numbers(1, 12));
    assertThat(sent).succeedsWithin(PATIENCE);
  }

  @Test
  void aReceiveThatWasPostedBehindACancelledOneGetsTheFirstMessage() {
    connect();
    var cancelled = server.execute(receiveIn(0)).subscribe();
    var behind = server.execute(receiveIn(1)).map(done -> numberInSlot(1)).toFuture();
    settle(server);
    cancelled.dispose();

    send(1, 2);

    assertThat(behind).succeedsWithin(PATIENCE).isEqualTo(1);
    assertThat(receive(2)).isEqualTo(2);
    assertThat(numberInSlot(1)).isEqualTo(1);
  }

  @Test
  void aBufferThatTheDeviceStillHoldsKeepsItsMessageAndCanBeSentFromAndReadInto() {
    connect();
    MemoryRegion source = client.register(SLOT, REMOTE_READ).block(PATIENCE).put(0, bytesOf(77));
    abandon(receiveIn(0), receiveIn(1));
    send(1, 1);
    assertThat(receive(1)).isEqualTo(1);

    var echoed = client.execute(WorkRequest.receive(outbox, 0, SLOT)).toFuture();
    server.execute(WorkRequest.send(inbox, SLOT, SLOT)).block(PATIENCE);
    assertThat(numberOf(Mono.fromFuture(echoed).block(PATIENCE))).isEqualTo(1);
    server.execute(WorkRequest.read(inbox, SLOT, SLOT, source.descriptor(), 0)).block(PATIENCE);
    assertThat(numberInSlot(1)).isEqualTo(77);
    assertThat(inbox.putLong(SLOT, -5).getLong(SLOT)).isEqualTo(-5);
    inbox.put(0, randomBytes(SLOTS * SLOT));
    send(2, 2);
    assertThat(inbox.get(0, SLOTS * SLOT)).isEqualTo(randomBytes(SLOTS * SLOT));

    assertThat(receive(2)).isEqualTo(2);
    assertThat(inbox.get(0, 2 * SLOT)).containsExactly(firstOf(2 * SLOT, SLOTS * SLOT));
  }

  @Test
  void workKeepsItsOrderOnABufferThatTheDeviceStillHolds() {
    connect();
    RemoteRegion source =
        client.register(2 * SLOT, REMOTE_READ).block(PATIENCE).put(SLOT, bytesOf(77)).descriptor();
    abandon(receiveIn(0), receiveIn(1));
    send(1, 1);
    assertThat(receive(1)).isEqualTo(1);
    var echoed = client.execute(WorkRequest.receive(outbox, 0, SLOT)).toFuture();
    settle(client);

    server
        .executeAll(
            Flux.just(
                WorkRequest.read(inbox, SLOT, 2 * SLOT, source, 0),
                WorkRequest.send(inbox, 2 * SLOT, SLOT)))
        .block(PATIENCE);

    assertThat(numberOf(Mono.fromFuture(echoed).block(PATIENCE))).isEqualTo(77);
  }

  private static byte[] firstOf(int count, int length) {
    return Arrays.copyOf(randomBytes(length), count);
  }

  @Test
  void aRingThatStartsAgainAtAnotherSlotGetsEveryMessageWhereItAsked() {
    connect();
    abandon(receiveIn(2), receiveIn(3), receiveIn(0), receiveIn(1));
    var received =
        server
            .completions(everySlot().repeat(9))
            .index((turn, done) -> numberInSlot((int) (turn % SLOTS)))
            .limitRate(SLOTS, 1)
            .collectList()
            .toFuture();

    send(1, 40);

    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(numbers(1, 40));
  }

  @Test
  void aRetryAfterThePublisherOfWorkHasFailedLosesNothing() {
    connect();
    AtomicInteger attempts = new AtomicInteger();
    Mono<WorkRequest> trouble = Mono.delay(Duration.ofMillis(10)).then(Mono.error(new Exception()));
    Flux<WorkRequest> work =
        Flux.defer(
            () -> attempts.incrementAndGet() < 3 ? everySlot().concatWith(trouble) : everySlot());
    var received = server.completions(work).retry().map(d -> numberOf(d)).collectList().toFuture();
    await().atMost(PATIENCE).until(() -> attempts.get() == 3);

    sending(1, 3 * SLOTS).subscribe(null, closed -> {});

    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(numbers(1, SLOTS));
    assertThat(receive(0)).isEqualTo(SLOTS + 1);
  }

  @Test
  void aReceiveThatIsTooShortFailsAloneAndLeavesTheMessage() {
    connect();
    abandon(receiveIn(0));
    send(1, 1);

    assertThat(failureOf(server.execute(WorkRequest.receive(inbox, SLOT, 3))))
        .isInstanceOf(RdmaException.class)
        .hasMessageContaining("message of 8 bytes")
        .hasMessageContaining("room for 3");

    assertThat(receive(1)).isEqualTo(1);
  }

  @Test
  void aMessageTooLongForTheCancelledReceiveFailsTheNextOneWithThatStatus() {
    connect();
    abandon(WorkRequest.receive(inbox, 0, 3));
    var next = server.execute(receiveIn(1)).materialize().toFuture();
    settle(server);

    sending(1, 1).onErrorComplete().block(PATIENCE);

    assertThat(Mono.fromFuture(next).block(PATIENCE).getThrowable())
        .isInstanceOfSatisfying(
            WorkFailedException.class,
            e -> assertThat(e.status()).isEqualTo(CompletionStatus.LOCAL_LENGTH_ERROR));
  }

  @Test
  void theCancelledReceivesRegionMayBeClosedAndIsFreedOnceItsMessageHasCome() {
    connect();
    int regions = fabric.open(ResourceTracker.Kind.REGION);
    try (MemoryRegion other = server.register(SLOT, LOCAL_WRITE).block(PATIENCE)) {
      abandon(WorkRequest.receive(other, 0, SLOT));
    }

    send(1, 1);

    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == regions);
    assertThat(receive(0)).isEqualTo(1);
  }

  @Test
  @Needs({DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE})
  void immediatesWritesAndInvalidationsAreKeptWithTheirMessages() {
    connect();
    MemoryRegion target = server.register(64, REMOTE_WRITE, WINDOWS).block(PATIENCE);
    RemoteRegion window = server.bindWindow(target, 0, 8, REMOTE_READ).block(PATIENCE).descriptor();
    abandon(receiveIn(0), receiveIn(1), receiveIn(2));
    client
        .executeAll(
            Flux.just(
                WorkRequest.sendWithImmediate(outbox, SLOT, SLOT, -7),
                WorkRequest.writeWithImmediate(outbox, 0, 64, target.descriptor(), 0, 9),
                WorkRequest.sendWithInvalidate(outbox, 3 * SLOT, SLOT, window)))
        .block(PATIENCE);
    Mono<Completion> next = server.execute(receiveIn(3));

    assertThat(next.block(PATIENCE).immediate()).hasValue(-7);
    Completion write = next.block(PATIENCE);
    assertThat(write.isWrite()).isTrue();
    assertThat(write.immediate()).hasValue(9);
    assertThat(write.length()).isEqualTo(64);
    assertThat(numberInSlot(3)).as("the buffer, which a write leaves alone").isEqualTo(1);
    assertThat(next.block(PATIENCE).invalidatedKey()).hasValue(window.key());
    assertThat(numberInSlot(3)).isEqualTo(3);
  }

  @Test
  void whatWasCaughtBeforeThePeerClosedIsDeliveredBeforeTheEnd() {
    connect();
    abandon(receiveIn(0), receiveIn(1), receiveIn(2), receiveIn(3));
    send(1, 3);
    peerCloses();

    assertThat(receive(3)).isEqualTo(1);
    StepVerifier.create(server.completions(everySlot()).map(done -> numberOf(done)), 1)
        .expectNext(2)
        .then(() -> settle(server))
        .thenRequest(1)
        .expectNext(3)
        .expectComplete()
        .verify(PATIENCE);
  }

  @Test
  void manyCancelsInARowLeaveOneReceivePosted() {
    connect(endpoints, endpoints.settings(settings -> settings.withQueueDepth(4)));
    for (int i = 0; i < 20; i++) {
      abandon(receiveIn(i % SLOTS));
    }

    send(1, 1);
    var second = sending(2, 2).toFuture();

    assertThat(receive(0)).isEqualTo(1);
    assertThat(second).as("a send for which no receive is posted").isNotDone();
    assertThat(receive(0)).isEqualTo(2);
  }

  @Test
  void atMostAQueuesDepthOfMessagesIsKept() {
    connect(endpoints, endpoints.settings(settings -> settings.withQueueDepth(4)));
    MemoryRegion roomy = server.register(16 * SLOT, LOCAL_WRITE).block(PATIENCE);
    abandon(
        Flux.range(0, 16)
            .map(slot -> WorkRequest.receive(roomy, (long) slot * SLOT, SLOT))
            .toStream()
            .toArray(WorkRequest[]::new));

    send(1, 4);
    var fifth = sending(5, 5).toFuture();

    assertThat(List.of(receive(0), receive(0), receive(0), receive(0))).isEqualTo(numbers(1, 4));
    assertThat(fifth).isNotDone();
    assertThat(receive(0)).isEqualTo(5);
  }
}
