package io.reactorrdma.client.resp;

import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A value past a limit fails whoever it was for, and nobody else on its connection. */
class OversizedReplyTest {
  private static final String OVERSIZED = "*1\r\n".repeat(2000) + ":0\r\n";

  private final ScriptedServer server = new ScriptedServer();
  private final RespClient client =
      RespClient.builder(server.transport()).timeout(PATIENCE).build();

  OversizedReplyTest() throws IOException {}

  @AfterEach
  void close() throws IOException {
    client.dispose();
    server.close();
  }

  @Test
  void aCommandsReply() throws IOException {
    var large = client.call("LARGE").toFuture();
    var next = client.call("NEXT").toFuture();
    server.greet();
    server.read();
    server.answer(OVERSIZED + ":2\r\n");

    assertOversized(large);
    assertThat(next).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @Test
  void aPush() throws IOException {
    var push = client.pushes().next().toFuture();
    var command = client.call("A").toFuture();
    server.greet();
    server.answer(">1\r\n" + OVERSIZED + ":2\r\n");

    assertOversized(push);
    assertThat(command).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  @ParameterizedTest
  @ValueSource(strings = {">3\r\n+reactor.reply", ">3\r\n+reactor.next", "*3\r\n+reactor.reply"})
  void aServiceCallsReplyOrElement(String frame) throws IOException {
    var large = client.stream("LARGE").collectList().toFuture();
    server.greet();
    server.answer("*3\r\n:1\r\n:100\r\n:1000000\r\n");
    server.read();
    var other = client.request("OTHER").toFuture();
    server.answer(frame + "\r\n:1\r\n" + OVERSIZED + ">3\r\n+reactor.reply\r\n:2\r\n:2\r\n");

    assertOversized(large);
    assertThat(other).succeedsWithin(PATIENCE).isEqualTo(integer(2));
    assertThat(server.read()).isEqualTo("reactor.cancel 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {">", "*"})
  void aMessage(String type) throws IOException {
    var large = client.subscribe("large").next().toFuture();
    CompletableFuture<RespValue> other =
        client.subscribe("other").next().map(Message::payload).toFuture();
    server.greet();
    server.answer(type + "3\r\n+subscribe\r\n+_\r\n:1\r\n");
    server.answer(type + "3\r\n+subscribe\r\n+_\r\n:2\r\n");
    server.write(type + "3\r\n+message\r\n+large\r\n" + OVERSIZED);
    server.write(type + "3\r\n+message\r\n+other\r\n:2\r\n");

    assertOversized(large);
    assertThat(other).succeedsWithin(PATIENCE).isEqualTo(integer(2));
  }

  private static void assertOversized(CompletableFuture<?> outcome) {
    assertThat(outcome)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .havingCause()
        .isInstanceOf(RespProtocolException.class)
        .withMessageContaining("nested over 1024 deep");
  }
}
