package io.reactorrdma.client.resp;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The client ends service calls in time by itself, when their server says nothing. */
class ServiceCallTimeTest {
  private static final Duration BRIEF = Duration.ofSeconds(1);

  private final ScriptedServer server = new ScriptedServer();
  private final RespClient client =
      RespClient.builder(server.transport()).timeout(Duration.ofHours(1)).build();

  ServiceCallTimeTest() throws IOException {}

  @AfterEach
  void close() throws IOException {
    client.dispose();
    server.close();
  }

  @Test
  void aCallThatWaitsForRoomEndsAtItsDeadlineAndIsNeverSent() throws IOException {
    CompletableFuture<RespValue> first = startFirstCall(1);
    assertTimesOut(brief("SECOND"), "it was not sent");

    server.write(">3\r\n+reactor.reply\r\n:1\r\n:7\r\n");
    assertThat(first).succeedsWithin(PATIENCE).isEqualTo(integer(7));
    client.request("THIRD").toFuture();
    assertThat(nextFrame()).startsWith("reactor.call 2 ").endsWith("THIRD");
  }

  @Test
  void aRunningCallEndsAtItsDeadlineThoughAnOlderOneHasLonger() throws IOException {
    CompletableFuture<RespValue> first = startFirstCall(2);
    CompletableFuture<RespValue> second = brief("SECOND");

    assertThat(nextFrame()).endsWith("SECOND");
    assertTimesOut(second, "may have run");
    assertThat(nextFrame()).isEqualTo("reactor.cancel 2");
    assertThat(first).isNotDone();
  }

  @Test
  void aSingleCallThatTheServerEndsWithNoReplyFails() throws IOException {
    CompletableFuture<RespValue> call = startFirstCall(1);
    server.write(">3\r\n+reactor.done\r\n:1\r\n_\r\n");

    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withStackTraceContaining("does not fit its call");
  }

  @Test
  void aSilentServerIsProbed() throws IOException {
    startFirstCall(1);
    assertThat(server.read()).isEqualTo("reactor.open 1");
  }

  @Test
  void theDeadlineOfTheCallersThreadHoldsOnAServerWithoutServiceCalls() throws IOException {
    CompletableFuture<RespValue> call;
    try (DeadlineScope unused = DeadlineScope.open(Deadline.after(BRIEF)::addTo)) {
      call = client.request("SLOW").toFuture();
    }
    server.greet();
    server.answer("-ERR unknown command\r\n");

    assertTimesOut(call, "SLOW timed out");
  }

  private CompletableFuture<RespValue> startFirstCall(int maxCalls) throws IOException {
    CompletableFuture<RespValue> first = client.request("FIRST").toFuture();
    server.greet();
    server.answer("*3\r\n:1\r\n:" + maxCalls + "\r\n:1000000\r\n");
    assertThat(server.read()).endsWith("FIRST");
    return first;
  }

  private CompletableFuture<RespValue> brief(String command) {
    return client.request(command).contextWrite(c -> Deadline.after(BRIEF).addTo(c)).toFuture();
  }

  /** Passes over a probe, which comes if the test is slow. */
  private String nextFrame() throws IOException {
    String frame = server.read();
    return frame.startsWith("reactor.open") ? nextFrame() : frame;
  }

  private static void assertTimesOut(CompletableFuture<?> call, String message) {
    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .havingCause()
        .isInstanceOf(TimeoutException.class)
        .withMessageContaining(message);
  }
}
