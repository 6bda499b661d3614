package io.reactorrdma.client.resp;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.management.ThreadMXBean;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.test.StepVerifier;

class RespClientFaultTest {
  private final ScriptedServer server = new ScriptedServer();
  private RespClient.Builder builder = RespClient.builder(server.transport());
  private RespClient client;

  RespClientFaultTest() throws IOException {}

  /** A first connection loads many classes, which must not count against a test's short timeout. */
  @BeforeAll
  static void warmUp() throws IOException {
    RespClientFaultTest first = new RespClientFaultTest();
    first.connect();
    first.close();
  }

  @AfterEach
  void close() throws IOException {
    client.dispose();
    server.close();
  }

  @Test
  void callsMadeWhileRepliesAreBeingReadAreAllSentInOrder() throws IOException {
    connect();
    int count = 100;
    for (int i = 0; i < count; i++) {
      client.call("A").then(client.call("B", i)).toFuture();
      assertThat(server.read()).isEqualTo("A");
    }
    server.write("+OK\r\n".repeat(count));
    for (int i = 0; i < count; i++) {
      assertThat(server.read()).isEqualTo("B " + i);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "+a",
        "-ERR a",
        ":1",
        "$1\r\n>",
        "$-1",
        "_",
        "#t",
        ",1.5",
        "(1",
        "!1\r\nE",
        "=5\r\ntxt:a",
        "*1\r\n#f",
        "~0",
        "%1\r\n_\r\n_",
        "|1\r\n_\r\n_\r\n+a",
        "*?\r\n.",
        ">1\r\n+push\r\n+a",
        "|0\r\n>1\r\n+push\r\n+a"
      })
  void aCancelledCommandShiftsNothingWhateverItsReply(String reply) throws IOException {
    connect();
    CompletableFuture<RespValue> cancelled = send("A");
    server.read();
    cancelled.cancel(false);
    CompletableFuture<RespValue> next = send("B");
    server.answer(reply + "\r\n:2\r\n");
    assertThat(next).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @Test
  void aTimedOutCommandShiftsNothing() throws IOException {
    builder.timeout(Duration.ofSeconds(2));
    connect();
    failure(send("SLOW"))
        .isInstanceOf(TimeoutException.class)
        .withMessageContaining("may have run");
    CompletableFuture<RespValue> next = send("B");
    assertThat(List.of(server.answer(":1\r\n"), server.answer(":2\r\n")))
        .containsExactly("SLOW", "B");
    assertThat(next).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @Test
  void aServerThatFallsSilentIsGivenUpAndDialledAgain() throws IOException {
    builder.timeout(Duration.ofSeconds(1));
    connect();
    send("A");
    assertThat(server.read()).isEqualTo("A");
    assertThat(server.read()).as("closed by the client").isNull();
    send("B");
    server.greet();
    assertThat(server.read()).isEqualTo("B");
  }

  @Test
  void aCommandThatMayHaveRunIsNeverSentAgainAndTheHandshakeIs() throws IOException {
    client = builder.credentials("ann", "pw").name("me").database(3).build();
    for (String command : List.of("FIRST", "SECOND")) {
      CompletableFuture<RespValue> lost = send(command);
      assertThat(server.greet()).isEqualTo("HELLO 3 AUTH ann pw SETNAME me");
      assertThat(server.answer("+OK\r\n")).isEqualTo("SELECT 3");
      assertThat(server.read()).isEqualTo(command);
      server.hangUp();
      failure(lost).isInstanceOf(ConnectionLostException.class);
    }
  }

  @Test
  void unsentCommandsOutlastAnOutageWhileAttemptsBackOff() throws IOException {
    List<Long> attemptsNs = new CopyOnWriteArrayList<>();
    builder =
        RespClient.builder(
                Mono.defer(
                    () -> {
                      attemptsNs.add(System.nanoTime());
                      boolean down = attemptsNs.size() > 1 && attemptsNs.size() < 6;
                      return down
                          ? Mono.error(new ConnectException("down"))
                          : server.transport().connect();
                    }))
            .backoff(Duration.ofMillis(20), Duration.ofSeconds(5));
    connect();
    CompletableFuture<RespValue> lost = send("LOST");
    server.read();
    server.hangUp();
    failure(lost);
    send("CANCELLED").cancel(false);
    CompletableFuture<RespValue> kept = send("KEPT");
    server.greet();
    assertThat(server.answer(":1\r\n")).isEqualTo("KEPT");
    assertThat(kept).succeedsWithin(PATIENCE);
    // A lower bound, which a slow machine cannot break: half of 20 ms doubled three times.
    assertThat(Duration.ofNanos(attemptsNs.get(5) - attemptsNs.get(4)))
        .isGreaterThanOrEqualTo(Duration.ofMillis(80));
  }

  @Test
  void aWaitIsNotSentOnAConnectionThatLacksItsWrites() throws IOException {
    connect();
    CompletableFuture<RespValue> lost = send("LOST");
    server.read();
    server.hangUp();
    failure(lost);
    send("OTHER");
    CompletableFuture<RespValue> duringOutage = send("WAIT");
    server.greet();
    assertThat(server.read()).isEqualTo("OTHER");
    failure(duringOutage).isExactlyInstanceOf(IOException.class).withMessageContaining("Repeat");

    CompletableFuture<RespValue> afterOutage = send("waitaof");
    server.write("+OK\r\n");
    assertThat(server.answer(":1\r\n")).isEqualTo("waitaof");
    assertThat(afterOutage).succeedsWithin(PATIENCE).isEqualTo(integer(1));
  }

  @Test
  void anIdleSubscriptionTakesLittleMemory() {
    client = RespClient.builder(Mono.<Connection>never()).build();
    client.subscribe("first").subscribe();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < 1000; i++) {
      client.subscribe("channel" + i).subscribe();
    }
    assertThat((threads.getCurrentThreadAllocatedBytes() - before) / 1000).isLessThan(2048);
  }

  @Test
  void aServerThatWasNeverReachedFailsCommandsWithTheCause() throws IOException {
    server.close();
    client = builder.timeout(Duration.ofHours(1)).build();
    failure(send("A")).isInstanceOf(ConnectException.class);
  }

  @Test
  void aConnectionLostInTheHandshakeDoesNotClaimThatTheCommandMayHaveRun() throws IOException {
    client = builder.build();
    CompletableFuture<RespValue> unsent = send("A");
    server.accept();
    server.hangUp();
    failure(unsent).isExactlyInstanceOf(IOException.class).withMessageContaining("handshake");
  }

  @Test
  void aServerWithNoHelloIsSpokenToInResp2() throws IOException {
    client = builder.password("pw").build();
    send("A");
    server.accept();
    server.write("-ERR unknown command 'HELLO'\r\n");
    assertThat(server.answer("+OK\r\n")).isEqualTo("AUTH pw");
    assertThat(server.read()).isEqualTo("A");
  }

  @Test
  void theQueueIsBoundedAndHasRoomAgainOnceAnswered() throws IOException {
    builder.maxPending(2);
    connect();
    CompletableFuture<RespValue> first = send("A");
    send("B");
    failure(send("C"))
        .isInstanceOf(RejectedExecutionException.class)
        .withMessageContaining("maxPending");
    server.answer(":1\r\n");
    assertThat(first).succeedsWithin(PATIENCE);
    send("D");
    assertThat(List.of(server.read(), server.read())).containsExactly("B", "D");
  }

  @Test
  void anErrorThrownByOneSubscriberReachesNoOther() throws IOException {
    connect();
    client
        .pushes()
        .subscribe(
            push -> {
              throw new NoClassDefFoundError("on purpose");
            });
    CompletableFuture<RespValue> push = client.pushes().next().toFuture();
    client
        .call("A")
        .subscribe(
            reply -> {
              throw new NoClassDefFoundError("on purpose");
            });
    CompletableFuture<RespValue> next = send("B");
    server.read();
    server.answer(":1\r\n>1\r\n:7\r\n:2\r\n");
    assertThat(next).succeedsWithin(PATIENCE).isEqualTo(integer(2));
    assertThat(push).isCompletedWithValue(RespValue.push(integer(7)));
  }

  @ParameterizedTest
  @CsvSource({"encoder,true", "encoder,false", "decoder,true", "decoder,false"})
  void whateverIsThrownInTheCodecEachCallerGetsItsOwnReplyOrFails(String part, boolean error)
      throws IOException {
    AtomicBoolean broken = new AtomicBoolean();
    Runnable mayThrow =
        () -> {
          if (broken.getAndSet(false)) {
            if (error) {
              throw new OutOfMemoryError("on purpose");
            }
            throw new IllegalStateException("on purpose");
          }
        };
    builder =
        RespClient.builder(
            server
                .transport()
                .doOnConnected(
                    connection ->
                        BrokenBuffers.install(connection, part.equals("encoder"), mayThrow)));
    connect();
    CompletableFuture<RespValue> first = send("A");
    server.read();

    broken.set(true);
    CompletableFuture<RespValue> second = send("B");
    if (server.read() != null) {
      server.write(":1\r\n:2\r\n");
    }

    assertThat(first)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withStackTraceContaining("on purpose");
    assertThat(second)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withStackTraceContaining("on purpose");
    CompletableFuture<RespValue> third = send("C");
    server.greet();
    assertThat(server.answer(":3\r\n")).isEqualTo("C");
    assertThat(third).succeedsWithin(PATIENCE).isEqualTo(integer(3));
  }

  @Test
  void bytesThatAreNotRespFailEveryCommandInFlight() throws IOException {
    connect();
    List<CompletableFuture<RespValue>> both = List.of(send("A"), send("B"));
    server.read();
    server.answer("?\r\n:1\r\n:2\r\n");
    both.forEach(reply -> failure(reply).withMessageContaining("is this a RESP server?"));
  }

  @Test
  void aReplyThatNobodyAskedForEndsTheConnection() throws IOException {
    connect();
    server.write(":1\r\n");
    assertThat(server.read()).isNull();
  }

  @Test
  void whatWouldBreakTheSharedConnectionIsRefusedBeforeItIsSent() {
    client = builder.build();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client.call("subscribe", "a"))
        .withMessageContaining("use subscribe");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client.call("SELECT", 1))
        .withMessageContaining("builder");
    assertThatIllegalArgumentException().isThrownBy(() -> client.call("CLIENT", "reply", "off"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> client.call("SET", "k", List.of()))
        .withMessageContaining("Argument 2");
  }

  @Test
  void subscriptionsAreRenewedAfterALostConnectionAndEndedByCancelling() throws IOException {
    client = builder.build();
    AtomicInteger confirmations = new AtomicInteger();
    CompletableFuture<List<String>> messages =
        client
            .psubscribe("n*", confirmations::incrementAndGet)
            .map(Message::channel)
            .take(2)
            .collectList()
            .toFuture();
    for (String channel : List.of("n1", "n2")) {
      server.greet();
      assertThat(server.answer(">3\r\n+psubscribe\r\n+n*\r\n:1\r\n")).isEqualTo("PSUBSCRIBE n*");
      server.write(">4\r\n+pmessage\r\n+n*\r\n+" + channel + "\r\n+x\r\n");
    }
    assertThat(messages).succeedsWithin(PATIENCE).isEqualTo(List.of("n1", "n2"));
    assertThat(confirmations).hasValue(2);
    assertThat(server.read()).isEqualTo("PUNSUBSCRIBE n*");
  }

  @Test
  void aSlowSubscriberGetsItsBufferAndThenAClearError() throws IOException {
    client = builder.maxBufferedMessages(2).build();
    CompletableFuture<Void> overflowed = new CompletableFuture<>();
    StepVerifier slow =
        StepVerifier.create(client.subscribe("c"), 0)
            .then(overflowed::join)
            .thenRequest(9)
            .expectNextCount(2)
            .expectErrorSatisfies(
                error -> assertThat(error).hasMessageContaining("maxBufferedMessages"))
            .verifyLater();
    server.greet();
    server.answer("*3\r\n+subscribe\r\n+c\r\n:1\r\n" + "*3\r\n+message\r\n+c\r\n+x\r\n".repeat(3));
    assertThat(server.read()).isEqualTo("UNSUBSCRIBE c");
    overflowed.complete(null);
    slow.verify(PATIENCE);
  }

  @Test
  void aRefusedSubscriptionFails() throws IOException {
    client = builder.build();
    CompletableFuture<Message> message = client.subscribe("c").next().toFuture();
    server.greet();
    server.answer("-NOPERM no\r\n");
    failure(message).isInstanceOf(RespException.class).withMessage("NOPERM no");
  }

  @Test
  void disposingFailsWhatIsPendingAndWhatFollows() throws IOException {
    connect();
    CompletableFuture<RespValue> pending = send("A");
    server.read();
    client.dispose();
    failure(pending).isInstanceOf(ConnectionLostException.class);
    failure(send("B")).withMessageContaining("disposed");
    failure(client.subscribe("c").next().toFuture()).withMessageContaining("disposed");
    assertThat(server.read()).isNull();
  }

  private void connect() throws IOException {
    client = builder.build();
    CompletableFuture<RespValue> first = send("PING");
    server.greet();
    server.answer("+PONG\r\n");
    assertThat(first).succeedsWithin(PATIENCE);
  }

  private CompletableFuture<RespValue> send(String command) {
    return client.call(command).toFuture();
  }

  private static ThrowableAssertAlternative<?> failure(CompletableFuture<?> future) {
    return assertThat(future).failsWithin(PATIENCE).withThrowableThat().havingCause();
  }
}
