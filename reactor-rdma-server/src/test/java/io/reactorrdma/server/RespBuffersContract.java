package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** Large values as buffers, between a client, a handler and the cache, and who releases them. */
abstract class RespBuffersContract {
  /** Not a multiple of any buffer's size. */
  static final byte[] BYTES = new byte[(1 << 20) + 1234];

  private static final int FRAMES = 8;
  private static final int FRAME_BYTES = 40_000;

  static {
    new Random(1).nextBytes(BYTES);
  }

  /** Every buffer that a decoder of either end has been given. */
  final Queue<ByteBuf> delivered = new ConcurrentLinkedQueue<>();

  final Cache cache = Cache.create(16 << 20);
  final ByteBuf value = PoolAllocator.INSTANCE.directBuffer(BYTES.length).writeBytes(BYTES);
  RespClient client;

  private final Sinks.Empty<Void> gate = Sinks.empty();
  private final CompletableFuture<Request> held = new CompletableFuture<>();
  private final AtomicInteger framesMade = new AtomicInteger();
  private DisposableServer server;

  abstract String host();

  abstract TransportMode mode();

  @BeforeEach
  void start() {
    RespHandler handler =
        RespHandler.builder()
            .include(cache)
            .immediate("MIRROR", 2, RespBuffersContract::mirror)
            .immediate("PAIR", 2, request -> RespValue.array(mirror(request), mirror(request)))
            .immediate("VIEW", 1, request -> RespValue.BulkString.viewOf(value))
            .immediate("REFUSE", 2, RespBuffersContract::refuse)
            .concurrent("HOLD", 2, this::hold)
            .concurrent("PLAIN", 2, this::hold)
            .command("FRAMES", 1, this::pushFrames)
            .streaming(
                "FRAMES",
                request ->
                    frames(request)
                        .filter(frame -> framesMade.get() % 2 == 0)
                        .concatWith(Mono.never()))
            .bufferArguments("MIRROR")
            .bufferArguments("PAIR")
            .bufferArguments("REFUSE")
            .bufferArguments("HOLD")
            .build();
    server =
        RdmaServer.create()
            .host(host())
            .mode(mode())
            .doOnConnection(this::watch)
            .handle(handler)
            .bindNow(PATIENCE);
    client = client(PATIENCE);
  }

  @AfterEach
  void nothingIsHeld() {
    client.dispose();
    server.disposeNow(PATIENCE);
    cache.dispose();
    awaitReleased();
    assertThat(value.release()).isTrue();
  }

  @Test
  void aValueGoesThroughTheCacheAndComesBackInTheBuffersThatTheChannelDelivered() {
    client.set("k", value).block(PATIENCE);
    assertThat(value.readableBytes()).isEqualTo(BYTES.length);
    awaitReleased();

    ByteBuf reply = client.callForBuffer("GET", "k").block(PATIENCE);
    assertThat(ByteBufUtil.getBytes(reply)).isEqualTo(BYTES);
    assertThat(stillHeldBytes()).isGreaterThan(BYTES.length * 9L / 10);
    reply.release();
    assertThat(client.call("GET", "k").block(PATIENCE).asBytes()).isEqualTo(BYTES);
  }

  @Test
  void aHandlerRepliesWithItsArgumentAloneOrInAnArray() {
    for (int length : new int[] {0, 5, 16 * 1024 + 1, 32 * 1024, BYTES.length}) {
      byte[] part = Arrays.copyOf(BYTES, length);
      assertThat(bytesOf(client.callForBuffer("MIRROR", value.slice(0, length)))).isEqualTo(part);
      assertThat(client.call("PAIR", part).block(PATIENCE).asList())
          .containsExactly(RespValue.bulk(part), RespValue.bulk(part));
    }
  }

  @Test
  void callsForBuffersAndForValuesShareAPipelineAndMayBeRepeated() {
    Mono<byte[]> asBuffer = client.callForBuffer("MIRROR", value).map(RespBuffersContract::drain);
    Mono<byte[]> asValue = client.call("VIEW").map(RespValue::asBytes);
    assertThat(Flux.merge(asBuffer, asValue, asBuffer, asValue).collectList().block(PATIENCE))
        .hasSize(4)
        .allMatch(bytes -> Arrays.equals(bytes, BYTES));
  }

  @Test
  void aTransactionSendsAndReceivesBuffers() {
    Mono<ByteBuf> reply =
        client.transaction(tx -> tx.call("SET", "k", value).then(tx.callForBuffer("GET", "k")));
    assertThat(bytesOf(reply)).isEqualTo(BYTES);
  }

  @Test
  void otherRepliesAreEmptyOrTextOrErrors() {
    assertThat(client.callForBuffer("GET", "missing").block(PATIENCE)).isNull();
    assertThat(bytesOf(client.callForBuffer("PING"))).asString().isEqualTo("PONG");
    assertThatIllegalStateException()
        .isThrownBy(() -> client.callForBuffer("PAIR", value).block(PATIENCE))
        .withMessageContaining("Array");
    for (String command : List.of("REFUSE", "GET k", "SETEX")) {
      assertThatExceptionOfType(RespException.class)
          .isThrownBy(() -> client.callForBuffer(command, value).block(PATIENCE));
    }
    awaitReleased();
  }

  @Test
  void anArgumentOutlivesItsReplyOnlyIfTheHandlerRetainedIt() {
    Disposable call = client.call("HOLD", value).subscribe();
    Request request = heldRequest();
    ByteBuf kept = request.retainedBuffer(1);
    assertThat(stillHeldBytes()).isGreaterThan(BYTES.length * 9L / 10);
    assertThat(request.length(1)).isEqualTo(BYTES.length);
    assertThat(request.bytes(1)).isEqualTo(BYTES);
    gate.tryEmitEmpty();
    await().atMost(PATIENCE).until(call::isDisposed);
    client.call("PING").block(PATIENCE);

    assertThatIllegalStateException()
        .isThrownBy(() -> request.bytes(1))
        .withMessageContaining("retainedBuffer");
    assertThat(drain(kept)).isEqualTo(BYTES);
  }

  @Test
  void aRequestOfAnyOtherRouteMayBeKept() {
    gate.tryEmitEmpty();
    assertThat(bytesOf(client.callForBuffer("PLAIN", value))).isEqualTo(BYTES);
    awaitReleased();
    assertThat(heldRequest().bytes(1)).isEqualTo(BYTES);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> RespHandler.builder().bufferArguments("NONE"))
        .withMessageContaining("add the route first");
  }

  @Test
  void theReplyToACancelledCallIsReleased() {
    Queue<Object> discarded = new ConcurrentLinkedQueue<>();
    Disposable call =
        client.callForBuffer("HOLD", value).doOnDiscard(Object.class, discarded::add).subscribe();
    heldRequest();
    call.dispose();
    gate.tryEmitEmpty();
    client.call("PING").block(PATIENCE);
    awaitReleased();
    assertThat(discarded).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplyThatATimeoutDropsIsReleased(boolean inTransaction) {
    Mono<ByteBuf> reply =
        inTransaction
            ? client
                .transaction(tx -> tx.callForBuffer("VIEW"))
                .doOnDiscard(ByteBuf.class, ByteBuf::release)
            : client.callForBuffer("VIEW");
    CompletableFuture<ByteBuf> dropped = new CompletableFuture<>();
    reply.subscribe(
        new BaseSubscriber<>() {
          /** Does as a timeout does whose timer has just fired. */
          @Override
          protected void hookOnNext(ByteBuf late) {
            cancel();
            Operators.onNextDropped(late, currentContext());
            dropped.complete(late);
          }
        });

    assertThat(dropped).succeedsWithin(PATIENCE);
    awaitReleased();
    eventually(() -> assertThat(dropped.join().refCnt()).isZero());
  }

  @Test
  void aReplyThatWasNeverRequestedIsReleasedOnCancel() {
    Disposable call = client.callForBuffer("VIEW").subscribe(null, null, null, subscription -> {});
    client.call("PING").block(PATIENCE);
    assertThat(stillHeldBytes()).isPositive();
    call.dispose();
    awaitReleased();
  }

  @Test
  void theReplyToACallThatTimedOutIsReleased() {
    client.dispose();
    client = client(Duration.ofMillis(500));
    client.call("PING").retry(40).block(PATIENCE);
    assertThat(client.callForBuffer("HOLD", value).toFuture())
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(TimeoutException.class);
    gate.tryEmitEmpty();
    client.call("PING").retry(40).block(PATIENCE);
    awaitReleased();
  }

  @Test
  void aReplyThatComesAfterTheAnswerIsReleasedAtOnce() {
    gate.tryEmitEmpty();
    assertThat(client.call("PLAIN", "x").block(PATIENCE).asString()).isEqualTo("x");
    heldRequest().reply(value.retain());
    awaitReleased();
    assertThat(value.refCnt()).isOne();
  }

  @Test
  void aStreamThatGoesOnHoldsNoBufferOfAnElementThatWasSentOrDropped() {
    Queue<RespValue> elements = new ConcurrentLinkedQueue<>();
    Disposable stream = client.stream("FRAMES").subscribe(elements::add);
    await().atMost(PATIENCE).until(() -> elements.size() == FRAMES / 2);

    assertThat(elements).allMatch(RespValue.bulk(Arrays.copyOf(BYTES, FRAME_BYTES))::equals);
    awaitFramesReleased();
    stream.dispose();
  }

  @Test
  void aPushHoldsNoBufferWhileItsCommandIsUnanswered() {
    Disposable call = client.call("FRAMES").subscribe(null, ended -> {});

    awaitFramesReleased();
    assertThat(call.isDisposed()).isFalse();
    call.dispose();
  }

  @Test
  void aBufferThatComesAfterTheAnswerMayStillBePushed() {
    gate.tryEmitEmpty();
    client.call("PLAIN", "x").block(PATIENCE);
    ByteBuf own = PoolAllocator.INSTANCE.directBuffer(BYTES.length).writeBytes(BYTES);

    RespValue late = heldRequest().reply(own);
    await().atMost(PATIENCE).until(() -> own.refCnt() == 0);

    assertThat(late.asBytes()).isEqualTo(BYTES);
  }

  @Test
  void aRequestThatGoesOnCopyingItsStringsHoldsNoMoreThanTheLast() {
    Disposable call = client.call("PLAIN", "x").subscribe(null, ended -> {});

    frames(heldRequest())
        .index()
        .filter(each -> each.getT1() % 2 == 0)
        .subscribe(each -> each.getT2().asBytes());

    assertThat(value.refCnt()).isLessThanOrEqualTo(2);
    call.dispose();
  }

  private Flux<RespValue> frames(Request request) {
    return Flux.range(0, FRAMES)
        .map(i -> request.reply(value.retainedSlice(0, FRAME_BYTES)))
        .doOnNext(frame -> framesMade.incrementAndGet());
  }

  private Mono<RespValue> pushFrames(Request request) {
    Flux<RespValue> pushes =
        frames(request).map(frame -> RespValue.push(RespValue.bulk("frame"), frame));
    return request.session().pushAll(pushes).then(Mono.never());
  }

  private void awaitFramesReleased() {
    await().atMost(PATIENCE).until(() -> framesMade.get() == FRAMES && value.refCnt() == 1);
  }

  @Test
  void aClientThatLeavesTakesItsBuffersWithIt() {
    Flux.range(0, 8)
        .flatMap(i -> client.callForBuffer(i == 0 ? "HOLD" : "MIRROR", value).onErrorComplete())
        .subscribe(ByteBuf::release);
    Request request = heldRequest();
    CompletableFuture<Void> left = new CompletableFuture<>();
    request.session().onReset(() -> left.complete(null));
    client.dispose();
    gate.tryEmitEmpty();
    assertThat(left).succeedsWithin(PATIENCE);
    awaitReleased();

    request.reply(value.retain());
    assertThatIllegalStateException().isThrownBy(() -> client.set("k", value).block(PATIENCE));
    assertThat(value.refCnt()).isOne();
  }

  @Test
  void aCancelAtAnyMomentLeaksNothing() {
    client.call("PING").block(PATIENCE);
    ByteBuf part = value.slice(0, 40_000);
    for (int i = 0; i < 40; i++) {
      Disposable call = client.callForBuffer("MIRROR", part).doOnNext(ByteBuf::release).subscribe();
      LockSupport.parkNanos(3000L * i * i);
      call.dispose();
    }
    client.call("PING").block(PATIENCE);
    awaitReleased();
  }

  @Test
  void aBufferThatHasBeenReleasedIsNotSent() {
    ByteBuf gone = Unpooled.buffer().writeZero(100_000);
    Mono<RespValue> call = client.call("MSET", "a", value, "b", gone);
    gone.release();
    assertThatIllegalStateException()
        .isThrownBy(() -> call.block(PATIENCE))
        .withMessageStartingWith("Argument 4");
  }

  static byte[] bytesOf(Mono<ByteBuf> reply) {
    return drain(reply.block(PATIENCE));
  }

  private static byte[] drain(ByteBuf buffer) {
    byte[] bytes = ByteBufUtil.getBytes(buffer);
    buffer.release();
    return bytes;
  }

  private static RespValue mirror(Request request) {
    return request.reply(request.retainedBuffer(1));
  }

  private static RespValue refuse(Request request) {
    mirror(request);
    throw new RespException("ERR refused");
  }

  private Mono<RespValue> hold(Request request) {
    RespValue reply = mirror(request);
    held.complete(request);
    return gate.asMono().thenReturn(reply);
  }

  private Request heldRequest() {
    return Mono.fromFuture(held).block(PATIENCE);
  }

  private RespClient client(Duration timeout) {
    RdmaClient transport = RdmaClient.create().host(host()).port(server.port()).mode(mode());
    return RespClient.builder(transport.connect().doOnNext(this::watch)).timeout(timeout).build();
  }

  /** Keeps a reference to each buffer that is read, so that its count shows who else has one. */
  private void watch(Connection connection) {
    connection.addHandlerFirst(
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext context, Object message) {
            delivered.add(((ByteBuf) message).retain());
            context.fireChannelRead(message);
          }
        });
  }

  private long stillHeldBytes() {
    return delivered.stream()
        .filter(buffer -> buffer.refCnt() > 1)
        .mapToLong(ByteBuf::writerIndex)
        .sum();
  }

  void awaitReleased() {
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE)
        .until(() -> stillHeldBytes() == 0 && value.refCnt() == 1);
    for (ByteBuf buffer; (buffer = delivered.poll()) != null; ) {
      buffer.release();
    }
  }
}
