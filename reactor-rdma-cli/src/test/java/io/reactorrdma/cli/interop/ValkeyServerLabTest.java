package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** Our channel against valkey-server, with its TCP port off. */
@Lab
class ValkeyServerLabTest {
  private static ServerProcess valkey;

  @BeforeAll
  static void startValkey() {
    valkey =
        ServerProcess.valkey(
            7311,
            "--port",
            "0",
            "--rdma-bind",
            Machine.labAddress(),
            "--rdma-port",
            "7311",
            "--protected-mode",
            "no",
            "--enable-debug-command",
            "yes");
  }

  @AfterAll
  static void stopValkey() {
    valkey.close();
  }

  private static Connection connect(UnaryOperator<RdmaSettings> settings) {
    return RdmaClient.create()
        .host(Machine.labAddress())
        .port(valkey.port())
        .settings(settings)
        .connectNow(PATIENCE);
  }

  private static CompletableFuture<String> read(Connection connection, int length) {
    StringBuilder text = new StringBuilder();
    return connection
        .inbound()
        .receive()
        .asString(US_ASCII)
        .takeUntil(piece -> text.append(piece).length() >= length)
        .then(Mono.fromSupplier(text::toString))
        .toFuture();
  }

  private static ChannelFuture flush(Connection connection, String text) {
    return connection.channel().writeAndFlush(Unpooled.copiedBuffer(text, US_ASCII));
  }

  /** With no RNR retries, one write that found no receive, and would have stalled, is fatal. */
  @Test
  void requestsSentWhileValkeyPausesNeverUseUpItsReceives() {
    Connection connection =
        connect(settings -> settings.withRnrRetryCount(0).withDeadPeerTimeout(PATIENCE));
    String expected = "+OK\r\n" + "+PONG\r\n".repeat(2000);
    CompletableFuture<String> replies = read(connection, expected.length());

    flush(connection, "DEBUG SLEEP 6\r\n").syncUninterruptibly();
    for (int i = 0; i < 2000; i++) {
      flush(connection, "PING\r\n").syncUninterruptibly();
    }

    assertThat(replies).succeedsWithin(PATIENCE).isEqualTo(expected);
    connection.disposeNow(PATIENCE);
  }

  @Test
  void theLastOfManyRequestsThatGetNoReplyStillArrives() {
    Connection silent = connect(UnaryOperator.identity());
    RespClient other =
        RespClient.builder(RdmaClient.create().host(Machine.labAddress()).port(valkey.port()))
            .timeout(PATIENCE)
            .build();

    flush(silent, "CLIENT REPLY OFF\r\n");
    for (int i = 0; i < 600; i++) {
      flush(silent, "INCR unanswered\r\n").syncUninterruptibly();
    }

    await().atMost(PATIENCE).until(() -> "600".equals(other.get("unanswered").block(PATIENCE)));
    other.dispose();
    silent.disposeNow(PATIENCE);
  }

  @Test
  void fiveThousandFlushesSentWhileValkeySleepsAllGetTheirReplies() {
    // The default queue would fill and gather the rest; this one keeps each flush a write of its
    // own.
    for (int depth : new int[] {RdmaSettings.defaults().queueDepth(), 8192}) {
      Connection connection =
          connect(settings -> settings.withQueueDepth(depth).withDeadPeerTimeout(PATIENCE));
      String expected =
          "+OK\r\n"
              + IntStream.rangeClosed(1, 5000)
                  .mapToObj(n -> ":" + n + "\r\n")
                  .collect(Collectors.joining());
      CompletableFuture<String> replies = read(connection, expected.length());
      flush(connection, "DEBUG SLEEP 8\r\n").syncUninterruptibly();

      connection
          .channel()
          .eventLoop()
          .submit(
              () ->
                  IntStream.range(0, 5000)
                      .forEach(n -> flush(connection, "INCR n" + depth + "\r\n")))
          .syncUninterruptibly();

      assertThat(replies).succeedsWithin(PATIENCE).isEqualTo(expected);
      connection.disposeNow(PATIENCE);
    }
  }

  @ParameterizedTest
  @CsvSource({"28, 1000", "262144, 3000000"})
  void aValueCrossesBothWindowsManyTimes(int windowMemory, int length) {
    Connection connection = connect(settings -> settings.withWindowMemory(windowMemory));
    String bulk = "$" + length + "\r\n" + "0123456789".repeat(length / 10) + "\r\n";
    CompletableFuture<String> reply = read(connection, bulk.length());

    flush(connection, "*2\r\n$4\r\nECHO\r\n" + bulk);

    assertThat(reply.thenApply(bulk::equals)).succeedsWithin(PATIENCE).isEqualTo(true);
    connection.disposeNow(PATIENCE);
  }

  @Test
  void anIdleConnectionOutlivesProbesInBothDirections() throws InterruptedException {
    Connection connection = connect(settings -> settings.withKeepalive(Duration.ofMillis(100)));
    CompletableFuture<String> reply = read(connection, 7);

    Thread.sleep(4000); // Valkey sends its keepalive every 3 s.
    flush(connection, "PING\r\n");

    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo("+PONG\r\n");
    connection.disposeNow(PATIENCE);
  }

  @Tag("full")
  @Test
  void theCliCommandTalksToIt() {
    ProcessBuilder cli =
        ServerProcess.launcher(
            List.of(),
            "cli",
            "-h",
            Machine.labAddress(),
            "-p",
            "" + valkey.port(),
            "ECHO",
            "over RDMA");

    try (Child child = Child.start(cli)) {
      assertThat(child.awaitSuccess()).isEqualTo("over RDMA\n");
    }
  }
}
