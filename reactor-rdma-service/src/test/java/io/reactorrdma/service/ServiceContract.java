package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.Quotes.Quote;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** What a typed service does on every transport. */
@SuppressWarnings("SameNameButDifferent") // Versions of one type have one name.
abstract class ServiceContract {
  @RegisterExtension final Ends ends = new Ends();

  private final QuoteDesk desk = new QuoteDesk("desk");
  private final Archivist archivist = new Archivist();
  private RespClient client;
  private Quotes quotes;
  private Archive archive;

  abstract RdmaServer server() throws Exception;

  abstract RdmaClient client() throws Exception;

  abstract TransportKind transport();

  int longStream() {
    return 100_000;
  }

  @BeforeEach
  void start() throws Exception {
    RespHandler.Builder handler =
        Ends.handler(desk)
            .include(Ends.SERVICES.serve(Archive.class, archivist))
            .interceptor(
                (request, next) -> {
                  request.replyHeader("for", "" + request.header("user"));
                  return next;
                });
    int port = ends.serve(server(), handler).port();
    client = ends.connect(RespClient.builder(client().port(port)).timeout(PATIENCE));
    quotes = Ends.SERVICES.client(Quotes.class, client);
    archive = Ends.SERVICES.client(Archive.class, client);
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
  void headersGoBothWaysWithCallsAndStreams() {
    List<String> answered = new CopyOnWriteArrayList<>();
    Flux.concat(quotes.quote(Quote.of("tea")), quotes.ticks(2, 1))
        .contextWrite(
            ServiceCall.with(
                call ->
                    call.header("user", "Åsa").onReplyHeaders(all -> answered.add(all.get("for")))))
        .blockLast(PATIENCE);
    assertThat(answered).containsExactly("Åsa", "Åsa");
  }

  interface Earlier {
    record Quote(UUID id, String item) {}

    Flux<Quote> ticks(int itemLength, @Nullable String note, int count);
  }

  @Test
  void anotherVersionOfTheInterfaceBindsByName() {
    assertThat(Ends.SERVICES.client(Earlier.class, client).ticks(3, "soon", 1).blockLast(PATIENCE))
        .isEqualTo(new Earlier.Quote(new UUID(0, 0), "xxx"));
  }

  @Test
  void anUploadArrivesWholeAtAReactiveOrABlockingMethod() {
    int count = longStream() / 10;
    Flux<Quote> drafts = Mono.just(Quote.of("tea")).repeat(count - 1);
    assertThat(archive.total(drafts, Long.MAX_VALUE).block(PATIENCE)).isEqualTo(100L * count);
    assertThat(archive.total(Flux.empty(), 1).block(PATIENCE)).isZero();
    assertThat(archive.count(Flux.range(0, 600).map(String::valueOf))).isEqualTo(600);
  }

  @Test
  void aHandlerThatFailsCancelsItsUploadAndItsExceptionArrives() {
    AtomicBoolean cancelled = new AtomicBoolean();
    Flux<Quote> endless = Mono.just(Quote.of("tea")).repeat().doOnCancel(() -> cancelled.set(true));
    assertThatThrownBy(() -> archive.total(endless, 250).block(PATIENCE))
        .isInstanceOfSatisfying(Archive.Full.class, full -> assertThat(full.cents).isEqualTo(300));
    await().atMost(PATIENCE).untilTrue(cancelled);
  }

  @Test
  void aConversationHasDemandAndCancellationInEachDirection() {
    AtomicLong taken = new AtomicLong();
    AtomicBoolean cancelled = new AtomicBoolean();
    Flux<String> words =
        Flux.<String>generate(sink -> sink.next("w" + taken.getAndIncrement()))
            .doOnCancel(() -> cancelled.set(true));

    StepVerifier.create(archive.shout(words), 2)
        .expectNext("W0", "W1")
        .then(this::assertThatACallWorks)
        .then(() -> assertThat(taken).hasValueLessThan(300))
        .thenRequest(600)
        .expectNextCount(600)
        .thenCancel()
        .verify(PATIENCE);
    await().atMost(PATIENCE).until(() -> cancelled.get() && archivist.endings.size() == 1);
  }

  @Test
  void buffersArriveWholeAndAreAllReleased() {
    List<ByteBuf> sent = new ArrayList<>();
    for (int size : new int[] {0, 5, 20_000, 300_000}) {
      byte[] bytes = new byte[size];
      new Random(size).nextBytes(bytes);
      ByteBuf buffer = Unpooled.directBuffer().writeBytes(bytes);
      sent.add(buffer);
      Flux<byte[]> copies =
          Flux.concat(
                  archive.echo(buffer),
                  archive.relay(Flux.just(1, 2).map(i -> buffer.retainedSlice())))
              .map(
                  reply -> {
                    byte[] copy = ByteBufUtil.getBytes(reply);
                    reply.release();
                    return copy;
                  });
      assertThat(copies.collectList().block(PATIENCE)).containsExactly(bytes, bytes, bytes);
      buffer.release();
    }
    await().atMost(PATIENCE).until(() -> sent.stream().allMatch(each -> each.refCnt() == 0));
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
