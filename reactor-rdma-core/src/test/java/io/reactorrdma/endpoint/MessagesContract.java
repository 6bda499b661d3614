package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static io.reactorrdma.verbs.Access.WINDOWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.DeviceFeature;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** What {@link RdmaEndpoint#messages} does, on any provider. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class MessagesContract extends MessageFixture {
  MessagesContract(Fabric fabric) {
    super(fabric);
  }

  private static int numberOf(ReceivedMessage message) {
    return numberIn(message.bytes());
  }

  private Flux<Integer> received() {
    return server.messages(SLOT).map(message -> numberOf(message));
  }

  @Test
  void everyMessageArrivesInOrderOnAnyThreadUntilThePeerCloses() {
    connect(endpoints, endpoints.settings(settings -> settings.withQueueDepth(16)));
    var all = server.messages(SLOT).publishOn(Schedulers.parallel()).collectList().toFuture();

    send(1, 200);
    peerCloses();

    assertThat(all).succeedsWithin(PATIENCE);
    assertThat(all.join()).map(message -> numberOf(message)).isEqualTo(numbers(1, 200));
  }

  @Test
  void withoutDemandThePeersSendsWait() {
    connect();
    var third = sending(1, 3).toFuture();

    StepVerifier.create(received(), 2)
        .expectNext(1, 2)
        .then(() -> settle(client))
        .then(() -> assertThat(third).isNotDone())
        .thenRequest(1)
        .expectNext(3)
        .then(() -> assertThat(third).succeedsWithin(PATIENCE))
        .then(this::peerCloses)
        .expectComplete()
        .verify(PATIENCE);
  }

  @Test
  void nextAndTakeLoseNothingAndRegisterBuffersOnce() {
    connect();
    int regions = fabric.open(ResourceTracker.Kind.REGION);
    var sent = sending(1, 20).toFuture();

    assertThat(received().next().repeat(9).collectList().block(PATIENCE)).isEqualTo(numbers(1, 10));
    assertThat(numberOf(server.execute(receiveIn(0)).block(PATIENCE))).isEqualTo(11);
    assertThat(sent).succeedsWithin(PATIENCE);
    peerCloses();

    assertThat(received().take(4).collectList().block(PATIENCE)).isEqualTo(numbers(12, 15));
    assertThat(received().limitRate(1).collectList().block(PATIENCE)).isEqualTo(numbers(16, 20));
    assertThat(fabric.open(ResourceTracker.Kind.REGION))
        .as("with the buffers, and without the two of the client")
        .isEqualTo(regions + 1 - 2);
  }

  @Test
  void timeoutsThatRaceWithTheMessagesLoseNone() {
    connect();
    var all =
        server
            .messages(SLOT)
            .timeout(Duration.ofMillis(1))
            .retry()
            .map(message -> numberOf(message))
            .collectList()
            .toFuture();

    Flux.range(1, 200)
        .delayElements(Duration.ofMillis(1))
        .concatMap(number -> client.execute(sendOf(number)))
        .blockLast(PATIENCE);
    peerCloses();

    assertThat(all).succeedsWithin(PATIENCE).isEqualTo(numbers(1, 200));
  }

  @Test
  @Needs({DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE})
  void aMessageTellsOfItsImmediateItsWriteAndItsInvalidation() {
    connect();
    MemoryRegion target = server.register(64, REMOTE_WRITE, WINDOWS).block(PATIENCE);
    RemoteRegion window = server.bindWindow(target, 0, 8, REMOTE_READ).block(PATIENCE).descriptor();
    var three = server.messages(SLOT).take(3).collectList().toFuture();

    client
        .executeAll(
            Flux.just(
                WorkRequest.sendWithImmediate(outbox, 0, 0, -7),
                WorkRequest.writeWithImmediate(outbox, 0, 64, target.descriptor(), 0, 9),
                WorkRequest.sendWithInvalidate(outbox, 3 * SLOT, SLOT, window)))
        .block(PATIENCE);

    assertThat(three).succeedsWithin(PATIENCE);
    assertThat(three.join())
        .map(
            each ->
                List.<Object>of(
                    each.bytes().length,
                    each.length(),
                    each.isWrite(),
                    each.immediate().orElse(0),
                    each.invalidatedKey().orElse(0)))
        .containsExactly(
            List.of(0, 0, false, -7, 0),
            List.of(0, 64, true, 9, 0),
            List.of(SLOT, SLOT, false, 0, window.key()));
  }

  @Test
  void aLaterSubscriberMayAskForLongerMessages() {
    connect();
    int length = 200_000;
    MemoryRegion large = client.register(length).block(PATIENCE).put(0, randomBytes(length));
    sending(1, 1).subscribe();
    assertThat(received().take(1).blockLast(PATIENCE)).isEqualTo(1);
    int regions = fabric.open(ResourceTracker.Kind.REGION);

    client.execute(WorkRequest.send(large, 0, length)).repeat(2).subscribe(null, closed -> {});

    assertThat(server.messages(length).take(3).collectList().block(PATIENCE))
        .hasSize(3)
        .allSatisfy(message -> assertThat(message.bytes()).isEqualTo(randomBytes(length)));
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == regions);
  }

  @Test
  void aMessageThatIsTooLongEndsTheConnection() {
    connect();
    sending(1, 1).onErrorComplete().subscribe();

    assertThat(failureOf(server.messages(SLOT - 1)))
        .isInstanceOf(WorkFailedException.class)
        .hasMessageContaining("longer than the buffer");
  }

  @Test
  void buffersThatCannotBeRegisteredFailOnlyTheirSubscriber() {
    connect(endpoints, endpoints.settings(settings -> settings.withPinnedBudget(1 << 20)));

    assertThat(failureOf(server.messages(1 << 20)))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("pinnedBudget");
    assertThatThrownBy(() -> server.messages(0)).hasMessageContaining("from 1 byte to 512 MiB");

    sending(1, 1).subscribe(null, closed -> {});
    assertThat(received().blockFirst(PATIENCE)).isEqualTo(1);
  }

  @Test
  void closingDiscardsTheMessagesThatWereKept() {
    connect();
    List<Integer> discarded = new CopyOnWriteArrayList<>();
    var first =
        received()
            .next()
            .doOnDiscard(ReceivedMessage.class, message -> discarded.add(numberOf(message)))
            .toFuture();
    send(1, 3);
    assertThat(first).succeedsWithin(PATIENCE).isEqualTo(1);

    server.close().block(PATIENCE);

    assertThat(discarded).isEqualTo(numbers(2, 3));
  }
}
