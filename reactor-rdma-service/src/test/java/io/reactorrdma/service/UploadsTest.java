package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.Quotes.Quote;
import io.reactorrdma.testing.Guards;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.CRC32;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

/** Uploads and buffers, beyond what {@link ServiceContract} has. */
class UploadsTest {
  private static final int LARGE = 100_000;

  @RegisterExtension final Ends ends = new Ends();

  private final Archivist archivist = new Archivist();
  private final List<ByteBuf> made = new CopyOnWriteArrayList<>();
  private RespClient client;
  private Archive archive;

  @BeforeEach
  void start() {
    client =
        ends.serveAndConnect(
            RespHandler.builder().include(Ends.SERVICES.serve(Archive.class, archivist)));
    archive = Ends.SERVICES.client(Archive.class, client);
  }

  private ByteBuf buffer() {
    ByteBuf buffer = Unpooled.directBuffer(LARGE).writeZero(LARGE);
    made.add(buffer);
    return buffer;
  }

  private void awaitReleased() {
    await().atMost(PATIENCE).until(() -> made.stream().allMatch(each -> each.refCnt() == 0));
    Guards.collectLeaks();
  }

  @Test
  void aSourceThatFailsFailsTheCallWithItsOwnErrorAndEndsTheHandler() {
    IOException broken = new IOException("disk");
    Sinks.Many<String> words = Sinks.many().unicast().onBackpressureBuffer();
    words.tryEmitNext("a");
    StepVerifier.create(archive.shout(words.asFlux()))
        .expectNext("A")
        .then(() -> words.tryEmitError(broken))
        .expectErrorMatches(broken::equals)
        .verify(PATIENCE);
    await().atMost(PATIENCE).until(() -> archivist.endings.size() == 1);
  }

  @Test
  void aStockClientsLastWordsAreItsUpload() {
    assertThat(client.call("ARCHIVE", "SHOUT", "a", "b").block(PATIENCE).asList())
        .map(RespValue::asString)
        .containsExactly("A", "B");
    assertThat(client.call("ARCHIVE", "TOTAL", 99, "{\"cents\":7}").block(PATIENCE).asLong())
        .isEqualTo(7);
    assertThatThrownBy(() -> client.call("ARCHIVE", "TOTAL", 99, "{").block(PATIENCE))
        .isInstanceOf(RespException.class)
        .hasMessageStartingWith("ERR parameter 'quotes' is not a valid Quote");
    assertThatThrownBy(() -> client.call("ARCHIVE", "TOTAL").block(PATIENCE))
        .hasMessageContaining("wrong number of arguments");
  }

  @Test
  void anUntypedCallerMayStreamItsUpload() {
    ServiceCall count = ServiceCall.of("ARCHIVE COUNT");
    assertThat(client.request(count, Flux.just("a", "b")).block(PATIENCE).asLong()).isEqualTo(2);
    assertThatThrownBy(() -> client.request(count, "a", Flux.just("b")).block(PATIENCE))
        .hasMessageContaining("wrong number of arguments");
  }

  @RespService("archive")
  interface Other {
    Mono<Long> total(int limit, Flux<Quote> drafts);

    Mono<Long> store(Flux<byte[]> parts);
  }

  @Test
  void anotherVersionsUploadIsSubscribedToOnce() {
    Other other = Ends.SERVICES.client(Other.class, client);
    Sinks.Many<Quote> once = Sinks.many().unicast().onBackpressureBuffer();
    once.tryEmitNext(Quote.of("tea"));
    once.tryEmitComplete();
    assertThat(other.total(999, once.asFlux()).block(PATIENCE)).isEqualTo(100);

    CRC32 crc = new CRC32();
    crc.update("tea".getBytes(UTF_8));
    assertThat(other.store(Flux.just("t", "ea").map(part -> part.getBytes(UTF_8))).block(PATIENCE))
        .isEqualTo(crc.getValue());
  }

  @Test
  void largeBuffersReachEachEndInTheMemoryInWhichTheyArrived() {
    ByteBuf argument = buffer();
    List<Boolean> uncopied =
        Flux.concat(archive.echo(argument), archive.relay(Flux.just(buffer())))
            .map(
                reply -> {
                  // A copy would be one array.
                  boolean both = !reply.hasArray() && reply.readableBytes() == LARGE;
                  reply.release();
                  return both;
                })
            .collectList()
            .block(PATIENCE);
    argument.release();

    assertThat(uncopied).containsExactly(true, true);
    assertThat(archivist.uncopied).containsExactly(true, true);
    awaitReleased();
  }

  @RespService
  interface Tally {
    Mono<Long> parts(ByteBuf title, Flux<ByteBuf> parts);
  }

  @Test
  void aHandlerMayReleaseAnElementThatAnOperatorThenDrops() {
    Tally counting = (title, parts) -> parts.doOnNext(ByteBuf::release).count();
    RespClient own =
        ends.serveAndConnect(
            RespHandler.builder().include(Ends.SERVICES.serve(Tally.class, counting)));
    Flux<ByteBuf> parts = Flux.just(buffer(), Unpooled.wrappedBuffer(new byte[1]), buffer());

    Tally tally = Ends.SERVICES.client(Tally.class, own);
    assertThat(tally.parts(Unpooled.EMPTY_BUFFER, parts).block(PATIENCE)).isEqualTo(3);
    byte[] word = new byte[LARGE];
    assertThat(own.call("TALLY", "PARTS", word, word, word).block(PATIENCE).asLong()).isEqualTo(2);
    assertThat(own.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
    awaitReleased();
  }

  @Test
  void noBufferLeaksWhenAConversationIsCancelled() {
    for (int taken = 1; taken < 8; taken++) {
      Flux<ByteBuf> endless = Flux.generate(sink -> sink.next(buffer()));
      archive.relay(endless).doOnNext(ByteBuf::release).take(taken, false).blockLast(PATIENCE);
    }
    awaitReleased();
  }

  @Test
  void springsBuffersTravelAsArgumentsResultsAndElements() {
    String text = "x".repeat(LARGE) + "y";
    for (DataBufferFactory factory :
        List.of(
            DefaultDataBufferFactory.sharedInstance,
            new NettyDataBufferFactory(UnpooledByteBufAllocator.DEFAULT))) {
      Flux<DataBuffer> parts =
          Flux.just("ab", text)
              .map(part -> factory.allocateBuffer(1).write(part, UTF_8).readPosition(1));
      assertThat(archive.relaySprings(parts).map(UploadsTest::take).collectList().block(PATIENCE))
          .containsExactly("b", text.substring(1));

      DataBuffer lent = factory.allocateBuffer(1).write(text, UTF_8).readPosition(1);
      assertThat(take(archive.echoSprings(lent))).isEqualTo(text.substring(1));
      assertThat(take(lent)).isEqualTo(text.substring(1));
    }
    awaitReleased();
  }

  private static String take(DataBuffer buffer) {
    String text = buffer.toString(UTF_8);
    DataBufferUtils.release(buffer);
    return text;
  }
}
