package io.reactorrdma.server.resp;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** The handler on the RDMA channel, whose peer can send only what it has been given credit for. */
class CreditTest {
  private static final int COMMANDS = 4096;
  private static final String VALUE = "x".repeat(16 * 1024);
  private static final String ECHO = Peer.command("ECHO", VALUE);
  private static final long ECHOED_BYTES =
      COMMANDS * (long) ("$16384\r\n" + VALUE + "\r\n").length();

  private final Sinks.One<RespValue> gate = Sinks.one();
  private final AtomicInteger produced = new AtomicInteger();
  private final Flux<String> echoes =
      Flux.range(0, COMMANDS).map(i -> ECHO).doOnNext(echo -> produced.incrementAndGet());
  private final DisposableServer server =
      RdmaServer.create()
          .port(0)
          .handle(RespHandler.builder().command("WAIT", 1, request -> gate.asMono()).build())
          .bindNow(PATIENCE);
  private final Connection client = RdmaClient.create().port(server.port()).connectNow(PATIENCE);

  @AfterEach
  void close() {
    client.disposeNow(PATIENCE);
    server.disposeNow(PATIENCE);
  }

  @Test
  void aSlowHandlerHoldsThePeersPublisherBack() {
    client
        .outbound()
        .sendString(echoes.startWith("WAIT\r\n").concatWithValues("QUIT\r\n"))
        .then()
        .subscribe();
    CompletableFuture<Long> received = bytesUntilClose();
    await()
        .atMost(PATIENCE)
        .until(() -> gate.currentSubscriberCount() == 1 && !client.channel().isWritable());
    await().during(Duration.ofMillis(300)).atMost(PATIENCE).until(() -> produced.get() < 256);
    gate.tryEmitValue(RespValue.ok());
    assertThat(received).succeedsWithin(PATIENCE).isEqualTo(ECHOED_BYTES + 2L * "+OK\r\n".length());
  }

  @Test
  void aClientThatWritesA64MiBPipelineBeforeReadingFinishes() {
    client.outbound().sendString(echoes.concatWithValues("QUIT\r\n")).then().block(PATIENCE);
    assertThat(bytesUntilClose())
        .succeedsWithin(PATIENCE)
        .isEqualTo(ECHOED_BYTES + "+OK\r\n".length());
  }

  private CompletableFuture<Long> bytesUntilClose() {
    return client.inbound().receive().map(ByteBuf::readableBytes).reduce(0L, Long::sum).toFuture();
  }
}
