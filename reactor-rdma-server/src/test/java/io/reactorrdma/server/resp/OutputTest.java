package io.reactorrdma.server.resp;

import static io.reactorrdma.resp.RespValue.bulk;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.resp.RespValue.ok;
import static io.reactorrdma.resp.RespValue.push;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.resp.RespValue;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

class OutputTest {
  private static final int MIB = 1 << 20;
  private static final RespValue LARGE = bulk(new byte[MIB]);

  @RegisterExtension final Served served = new Served();
  private final RespHandler.Builder builder =
      RespHandler.builder().immediate("LARGE", 1, request -> LARGE);

  @Test
  void aClientThatWritesA64MiBPipelineBeforeReadingFinishes() {
    Peer peer = served.start(builder);
    String filler = "x".repeat(8192);
    IntStream.range(0, 8192).forEach(i -> peer.send(Peer.command("ECHO", i + filler)));
    IntStream.range(0, 8192).forEach(i -> assertThat(peer.read()).isEqualTo(bulk(i + filler)));
    assertThat(peer.info("client_buffered_bytes")).isZero();
  }

  @Test
  void aClientThatReadsMayAskForFarMoreThanTheCap() {
    Peer peer = served.start(builder.maxOutputBytes(MIB).maxBufferedBytes(4L * MIB));
    assertThat(peer.send("LARGE\n".repeat(64) + "QUIT\n").readToEnd()).isEqualTo(65);
  }

  @Test
  void aClientThatWritesPastTheCapWithoutReadingIsDisconnectedRatherThanLeftHanging() {
    Peer peer = served.start(builder.maxOutputBytes(MIB).stallTimeout(Duration.ofMillis(200)));
    String echo = Peer.command("ECHO", "x".repeat(MIB));
    assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(i -> peer.send(echo)))
        .isInstanceOf(UncheckedIOException.class);
    assertThat(served.connect().info("evicted_clients")).isEqualTo(1);
  }

  @Test
  void pastTheTotalCapTheClientThatHoldsMostIsDisconnected() {
    Peer small = served.start(builder.maxBufferedBytes(64L * MIB).stallTimeout(PATIENCE));
    Peer large = served.connect().send("LARGE\n".repeat(60));
    await().atMost(PATIENCE).until(() -> small.info("client_buffered_bytes") > 45L * MIB);
    assertThat(small.send("LARGE\n".repeat(20) + "QUIT\n").readToEnd()).isEqualTo(21);
    assertThat(large.readToEnd()).isLessThan(60);
  }

  @Test
  void oneReplyLargerThanTheHeapCostsOnlyItsConnection() {
    RespValue huge =
        RespValue.array(
            Collections.nCopies(
                10_000, RespValue.array(Collections.nCopies(10_000, bulk(new byte[1000])))));
    Peer peer =
        served.start(builder.maxBufferedBytes(8L * MIB).immediate("HUGE", 1, request -> huge));
    assertThat(peer.call("HUGE")).isNull();
    assertThat(served.connect().info("client_buffered_bytes")).isZero();
  }

  @Test
  void aStreamOfPushesIsHeldBackByItsReaderAndPrecedesTheReply() {
    AtomicInteger produced = new AtomicInteger();
    Flux<RespValue> pushes =
        Flux.range(0, 2000)
            .map(i -> push(integer(i), bulk(new byte[32_768])))
            .doOnNext(value -> produced.incrementAndGet());
    Peer peer =
        served.start(builder.command("FEED", 1, r -> r.session().pushAll(pushes).thenReturn(ok())));
    peer.call("HELLO 3");
    peer.send("FEED\n");
    for (int i = 0; i < 2000; i++) {
      assertThat(((RespValue.Push) peer.read()).elements().get(0)).isEqualTo(integer(i));
      assertThat(produced.get()).as("ahead by no more than the sockets hold").isLessThan(i + 1000);
    }
    assertThat(peer.read()).isEqualTo(ok());
  }

  @Test
  void resetAndLeavingEachCancelAStream() {
    Sinks.Many<RespValue> feed = Sinks.many().multicast().directBestEffort();
    Peer peer =
        served.start(
            builder.immediate(
                "WATCH",
                1,
                request -> {
                  request.session().pushAll(feed.asFlux()).subscribe();
                  return ok();
                }));
    for (Runnable end : List.<Runnable>of(() -> peer.call("RESET"), peer::close)) {
      peer.call("WATCH");
      assertThat(feed.currentSubscriberCount()).isEqualTo(1);
      end.run();
      await().atMost(PATIENCE).until(() -> feed.currentSubscriberCount() == 0);
    }
  }

  @Test
  void pushesFromAnotherThreadAreSentBeforeItsCloseTakesEffect() {
    CompletableFuture<Session> session = new CompletableFuture<>();
    Peer peer =
        served.start(
            builder.immediate("ME", 1, r -> integer(session.complete(r.session()) ? 1 : 0)));
    peer.call("ME");
    IntStream.range(0, 100).forEach(i -> session.join().push(push(integer(i))));
    session.join().close();
    assertThat(peer.readToEnd()).isEqualTo(100);
  }

  @Test
  void repliesFromOtherThreadsNeverReorderAtDepth400On100Connections() {
    builder
        .concurrent("C", 2, r -> Mono.just(integer(r.integer(1))).publishOn(Schedulers.parallel()))
        .command("S", 2, r -> Mono.just(integer(r.integer(1))).publishOn(Schedulers.parallel()));
    served.start(builder);
    StringBuilder pipeline = new StringBuilder();
    IntStream.range(0, 400)
        .forEach(i -> pipeline.append(i % 7 == 0 ? "S " : "C ").append(i).append('\n'));
    List<Peer> peers =
        Stream.generate(() -> served.connect().send(pipeline.toString())).limit(100).toList();
    for (Peer peer : peers) {
      IntStream.range(0, 400).forEach(i -> assertThat(peer.read()).isEqualTo(integer(i)));
    }
  }

  @Test
  void shutdownAnswersWhatHasStartedAndRefusesTheRest() {
    Sinks.One<RespValue> reply = Sinks.one();
    RespHandler handler = builder.command("SLOW", 1, request -> reply.asMono()).build();
    Peer peer = served.start(handler).send("SLOW\nPING\n");
    await().atMost(PATIENCE).until(() -> reply.currentSubscriberCount() == 1);
    CompletableFuture<Void> done = handler.shutdown().toFuture();
    assertThat(served.connect().read()).isEqualTo(RespValue.error("ERR server is shutting down"));
    assertThat(done).isNotDone();
    reply.tryEmitValue(ok());
    assertThat(peer.read()).isEqualTo(ok());
    assertThat(peer.read()).isNull();
    assertThat(done).succeedsWithin(PATIENCE);
  }
}
