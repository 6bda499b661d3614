package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.service.Quotes.Quote;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** What a typed service does on every transport. */
abstract class ServiceContract {
  @RegisterExtension final Ends ends = new Ends();

  private final QuoteDesk desk = new QuoteDesk("desk");
  private RespClient client;
  private Quotes quotes;

  abstract RdmaServer server() throws Exception;

  abstract RdmaClient client() throws Exception;

  abstract TransportKind transport();

  int longStream() {
    return 100_000;
  }

  @BeforeEach
  void start() throws Exception {
    int port = ends.serve(server(), Ends.handler(desk)).port();
    client = ends.connect(RespClient.builder(client().port(port)).timeout(PATIENCE));
    quotes = Ends.SERVICES.client(Quotes.class, client);
  }

  private void assertThatACallWorks() {
    Quote draft = Quote.of("thé \"vert\"\r\n");
    assertThat(quotes.quote(draft).block(PATIENCE))
        .isEqualTo(new Quote(draft.id(), draft.item(), 200));
  }

  private void awaitCancelled(int calls) {
    await().atMost(PATIENCE).until(() -> desk.cancelled.get() == calls);
  }

  @Test
  void aQuickCallIsAnsweredBesideSlowOnesWhichAllRunAtOnce() {
    var slow = Flux.range(0, 30).flatMap(i -> quotes.held()).collectList().toFuture();
    await().atMost(PATIENCE).until(() -> desk.started.get() == 30);

    assertThatACallWorks();
    assertThat(client.transport()).contains(transport());
    assertThat(slow).isNotDone();

    desk.gate.tryEmitValue("open");
    assertThat(slow).succeedsWithin(PATIENCE).isEqualTo(Collections.nCopies(30, "open"));
  }

  @Test
  void ordinaryCommandsKeepTheirOrder() {
    var replies = Flux.merge(client.call("HELD"), client.call("WHO")).collectList().toFuture();
    await().atMost(PATIENCE).until(() -> desk.started.get() == 1);
    assertThatACallWorks();
    desk.gate.tryEmitValue("open");

    assertThat(Mono.fromFuture(replies).block(PATIENCE))
        .extracting(reply -> reply.asString())
        .containsExactly("open", "desk");
  }

  @Test
  void aStreamProducesWhatIsAskedForAndHoldsUpNoOtherCall() {
    StepVerifier.create(quotes.ticks(Long.MAX_VALUE, 1).map(Quote::cents), 3)
        .expectNext(0L, 1L, 2L)
        .then(this::assertThatACallWorks)
        .then(() -> assertThat(desk.produced).hasValue(3))
        .thenRequest(1000)
        .expectNextCount(1000)
        .then(this::assertThatACallWorks)
        .then(() -> assertThat(desk.produced).hasValue(1003))
        .thenCancel()
        .verify(PATIENCE);
    awaitCancelled(1);
  }

  @Test
  void aLongStreamArrivesWholeAndInOrder() {
    AtomicLong next = new AtomicLong();
    assertThat(
            quotes
                .ticks(longStream(), 1)
                .filter(quote -> quote.cents() == next.getAndIncrement())
                .count()
                .block(PATIENCE))
        .isEqualTo(longStream());
    assertThat(quotes.ticks(5, 300_000).map(q -> q.item().length()).collectList().block(PATIENCE))
        .isEqualTo(List.of(300_000, 300_000, 300_000, 300_000, 300_000));
  }

  @Test
  void anEndlessStreamWithUnboundedDemandLeavesRoomForCalls() {
    Disposable flood = quotes.ticks(Long.MAX_VALUE, 100).subscribe();
    await().atMost(PATIENCE).until(() -> desk.produced.get() > 300);
    assertThatACallWorks();
    flood.dispose();
    awaitCancelled(1);
  }

  @Test
  void cancellingReachesTheHandlerEvenOneThatBlocks() {
    Disposable held = quotes.held().subscribe();
    Disposable asleep = client.request("SLEEP").subscribe();
    await().atMost(PATIENCE).until(() -> desk.started.get() == 2);
    held.dispose();
    asleep.dispose();
    awaitCancelled(2);
    assertThatACallWorks();
  }

  @Test
  void aDeadlineReachesTheHandlerAndEndsIt() {
    Duration allowed = PATIENCE.dividedBy(2);
    assertThat(quotes.millisLeft().contextWrite(Deadline.after(allowed)::addTo).block(PATIENCE))
        .isBetween(1L, allowed.toMillis() + 1);

    StepVerifier.create(quotes.held().contextWrite(Deadline.after(Duration.ofSeconds(1))::addTo))
        .expectError(TimeoutException.class)
        .verify(PATIENCE);
    await().atMost(PATIENCE).until(() -> desk.cancelled.get() == desk.started.get());
    assertThatACallWorks();
  }

  @Test
  void errorsKeepTheirCodeAndTheConnectionGoesOn() {
    assertThatThrownBy(() -> quotes.fail("politely").block(PATIENCE))
        .isInstanceOfSatisfying(RespException.class, e -> assertThat(e.code()).isEqualTo("SOLDOUT"))
        .hasMessage("SOLDOUT no more tea");
    assertThatThrownBy(() -> quotes.fail("missing").block(PATIENCE)).hasMessage("NOTFOUND tea");
    assertThatThrownBy(() -> quotes.fail("badly").block(PATIENCE))
        .isInstanceOf(RespException.class)
        .hasMessageNotContaining("secret");
    assertThatThrownBy(() -> client.request("QUOTE", "{\"cents\":\"many\"}").block(PATIENCE))
        .hasMessageStartingWith("ERR parameter 'draft' is not a valid Quote: at cents");
    StepVerifier.create(quotes.broken("GONE away"))
        .expectNext("a", "b")
        .expectErrorMessage("GONE away")
        .verify(PATIENCE);
    assertThatACallWorks();
  }
}
