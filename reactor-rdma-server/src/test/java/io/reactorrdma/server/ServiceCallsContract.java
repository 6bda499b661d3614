package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** Headers, uploads, conversations and buffers of service calls, on each transport. */
abstract class ServiceCallsContract {
  private static final ServiceCall TALK = ServiceCall.of("DESK TALK");
  private static final byte[] LARGE = new byte[200_001];

  static {
    new Random(1).nextBytes(LARGE);
  }

  @RegisterExtension final Ends ends = new Ends();

  private final Queue<ByteBuf> made = new ConcurrentLinkedQueue<>();

  /** Serves a handler, and starts a client of it. */
  abstract RespClient.Builder serve(RespHandler handler);

  @AfterEach
  void everyBufferIsReleased() {
    eventually(() -> assertThat(made).allMatch(buffer -> buffer.refCnt() == 0));
  }

  @Test
  void headersTravelBothWaysAndAnErrorKeepsItsDetails() {
    RespValue details = RespValue.array(RespValue.bulk("tea"), RespValue.integer(3));
    RespClient client =
        talking(
            request -> {
              request.replyHeader("seen", request.headers().toString());
              return Flux.just(RespValue.ok())
                  .concatWith(Mono.error(new RespException("SOLDOUT no tea", details)));
            });
    Queue<Object> events = new ConcurrentLinkedQueue<>();
    ServiceCall call =
        TALK.header("a", "0").header("é", "").header("a", "1").onReplyHeaders(events::add);

    for (var answer : List.of(client.stream(call).doOnNext(events::add), client.request(call))) {
      assertThatExceptionOfType(RespException.class)
          .isThrownBy(() -> Flux.from(answer).blockLast(PATIENCE))
          .withMessage("SOLDOUT no tea")
          .satisfies(error -> assertThat(error.details()).isEqualTo(details));
    }
    Map<String, String> seen = Map.of("seen", "{a=1, é=}");
    assertThat(events).containsExactly(seen, RespValue.ok(), seen);
  }

  @Test
  void anUploadArrivesWholeAndInOrder() {
    RespClient client =
        talking(request -> request.upload().map(RespValue::bulk).startWith(word(request)));

    RespValue all = client.request(TALK, Flux.range(0, 1000), "first").block(PATIENCE);

    assertThat(all.asList().stream().map(RespValue::asString))
        .isEqualTo(
            Flux.range(0, 1000).map(String::valueOf).startWith("first").collectList().block());
    assertThat(client.request(TALK, "alone", Flux.empty()).block(PATIENCE).asList()).hasSize(1);
  }

  @Test
  void theCallersDemandReachesItsOwnUploadThroughAConversation() {
    RespClient client = talking(request -> request.upload().map(RespValue::bulk));
    AtomicLong asked = new AtomicLong();
    AtomicBoolean cancelled = new AtomicBoolean();
    Flux<Integer> endless =
        Flux.range(0, Integer.MAX_VALUE)
            .doOnRequest(asked::addAndGet)
            .doOnCancel(() -> cancelled.set(true));

    StepVerifier.create(client.stream(TALK, endless).map(RespValue::asLong), 3)
        .expectNext(0L, 1L, 2L)
        .then(() -> assertThat(asked).hasValue(3))
        .thenRequest(600)
        .expectNextCount(600)
        .then(() -> assertThat(asked).hasValue(603))
        .thenCancel()
        .verify(PATIENCE);
    assertThat(cancelled).isTrue();
  }

  @Test
  void aHandlerStopsTheUploadAndGoesOn() {
    Sinks.Empty<RespValue> stopped = Sinks.empty();
    RespClient client =
        talking(
            request -> request.upload().take(2).map(RespValue::bulk).concatWith(stopped.asMono()));
    Flux<String> upload =
        Flux.just("a", "b").concatWith(Mono.never()).doOnCancel(stopped::tryEmitEmpty);

    assertThat(client.stream(TALK, upload).map(RespValue::asString).collectList().block(PATIENCE))
        .containsExactly("a", "b");
  }

  @Test
  void anUploadThatFailsFailsTheCallAndNeverLooksComplete() {
    CompletableFuture<Void> seenByHandler = new CompletableFuture<>();
    Sinks.Empty<String> source = Sinks.empty();
    RespClient client =
        talking(
            request -> {
              request
                  .upload()
                  .subscribe(
                      element -> source.tryEmitError(new IllegalStateException("disk")),
                      seenByHandler::completeExceptionally,
                      () -> seenByHandler.complete(null));
              return Flux.never();
            });

    assertThatThrownBy(
            () -> client.request(TALK, Flux.just("a").concatWith(source.asMono())).block(PATIENCE))
        .isInstanceOf(IllegalStateException.class)
        .hasMessage("disk");
    assertThatThrownBy(() -> seenByHandler.get(PATIENCE.toSeconds(), SECONDS))
        .isInstanceOf(CancellationException.class);
  }

  @Test
  void anElementOverTheServersLimitFailsItsCallAlone() {
    RespHandler handler =
        RespHandler.builder()
            .command("COUNT", 1, request -> request.upload().count().map(RespValue::integer))
            .maxRequestBytes(100_000)
            .build();
    RespClient client = ends.closeLater(serve(handler).timeout(PATIENCE).build());

    assertThatThrownBy(() -> client.request("COUNT", Flux.just(buffer(200_000))).block(PATIENCE))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("maxRequestBytes");
    assertThat(client.request("COUNT", Flux.just(1, 2)).block(PATIENCE).asLong()).isEqualTo(2);
  }

  @Test
  void buffersGoUpAndComeBackWhileOtherCallsPass() {
    RespClient client =
        talking(request -> request.uploadBuffers().doOnNext(this::watch).map(request::reply));
    int[] lengths = {0, 7, 16 * 1024 + 1, 32 * 1024, LARGE.length};
    Flux<ByteBuf> upload =
        Flux.range(0, 10)
            .publishOn(Schedulers.single())
            .map(i -> buffer(lengths[i % lengths.length]));

    List<byte[]> back =
        client
            .streamBuffers(TALK, upload)
            .map(this::copyAndRelease)
            .delayUntil(element -> client.request("PING"))
            .collectList()
            .block(PATIENCE);

    assertThat(back).hasSize(10);
    for (int i = 0; i < back.size(); i++) {
      assertThat(back.get(i)).isEqualTo(Arrays.copyOf(LARGE, lengths[i % lengths.length]));
    }
  }

  @Test
  void aLargeArgumentAndItsReplyStayInTheirBuffers() {
    AtomicBoolean inArray = new AtomicBoolean(true);
    RespHandler handler =
        RespHandler.builder()
            .immediate(
                "DESK TALK",
                3,
                request -> {
                  ByteBuf argument = request.retainedBuffer(2);
                  inArray.set(argument.hasArray());
                  return request.reply(argument);
                })
            .bufferArguments("DESK")
            .build();
    RespClient client = ends.closeLater(serve(handler).timeout(PATIENCE).build());
    ByteBuf argument = buffer(LARGE.length);

    ByteBuf reply = client.requestForBuffer(TALK.header("a", "b"), argument).block(PATIENCE);

    assertThat(inArray).isFalse();
    assertThat(reply.hasArray()).isFalse();
    assertThat(copyAndRelease(reply)).isEqualTo(LARGE);
    assertThat(client.request(TALK, argument).block(PATIENCE).asBytes()).isEqualTo(LARGE);
    argument.release();
  }

  @Test
  void cancellingInTheMiddleOfAConversationReleasesEveryBuffer() {
    RespClient client =
        talking(request -> request.uploadBuffers().doOnNext(this::watch).map(request::reply));
    Flux<ByteBuf> endless = Flux.generate(sink -> sink.next(buffer(40_000)));

    for (int count = 1; count < 20; count += 6) {
      assertThat(
              client
                  .streamBuffers(TALK, endless)
                  .map(this::copyAndRelease)
                  .take(count, false)
                  .count()
                  .block(PATIENCE))
          .isEqualTo(count);
    }
  }

  /** Serves a command that streams, and gives an array to a caller who does not. */
  private RespClient talking(Function<Request, Flux<RespValue>> handler) {
    RespHandler served =
        RespHandler.builder()
            .command("DESK TALK", -2, r -> handler.apply(r).collectList().map(RespValue::array))
            .streaming("DESK TALK", handler)
            .build();
    return ends.closeLater(serve(served).timeout(PATIENCE).build());
  }

  private static RespValue word(Request request) {
    return RespValue.bulk(request.bytes(2));
  }

  /** A pooled buffer would be used again, and then have a count of its own. */
  private ByteBuf buffer(int length) {
    ByteBuf pooled = PoolAllocator.INSTANCE.directBuffer(length + 1).writeBytes(LARGE, 0, length);
    ByteBuf own = Unpooled.compositeBuffer().addComponent(true, pooled);
    made.add(own);
    return own;
  }

  private void watch(ByteBuf received) {
    ByteBuf whole = received.unwrap() == null ? received : received.unwrap();
    if (whole.isReadable()) {
      made.add(whole);
    }
  }

  private byte[] copyAndRelease(ByteBuf buffer) {
    watch(buffer);
    byte[] bytes = ByteBufUtil.getBytes(buffer);
    buffer.release();
    return bytes;
  }
}
