package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The bytes of service calls, which later releases must keep, and a client that misuses them. */
class CallFramesTest {
  @RegisterExtension final Ends ends = new Ends();

  private final QuoteDesk desk = new QuoteDesk("desk");
  private Socket socket;
  private int port;

  private void connect(RespHandler.Builder handler) throws IOException {
    port = ends.serve(RdmaServer.create().mode(TransportMode.AUTO), handler).port();
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout((int) PATIENCE.toMillis());
  }

  private void open(RespHandler.Builder handler) throws IOException {
    connect(handler.maxCalls(2).maxRequestBytes(100_000));
    expect("REACTOR.OPEN 1", "*3|:1|:2|:100000|");
  }

  @AfterEach
  void close() throws IOException {
    socket.close();
  }

  private void send(String line) throws IOException {
    socket.getOutputStream().write((line + "\r\n").getBytes(UTF_8));
  }

  /** Takes the reply with a bar for each line's end. */
  private void expect(String line, String reply) throws IOException {
    send(line);
    String wanted = reply.replace("|", "\r\n");
    assertThat(new String(socket.getInputStream().readNBytes(wanted.length()), UTF_8))
        .isEqualTo(wanted);
  }

  @Test
  void callsStreamsAndDeadlinesHaveTheseBytes() throws IOException {
    open(Ends.handler(desk));
    send("REACTOR.CALL 1 0 -1 0 HELD");
    expect("REACTOR.CALL 2 0 -1 1 key value WHO", "*3|+reactor.reply|:2|$4|desk|");
    expect("REACTOR.CALL 3 0 1 0 BROKEN GONE", "*3|+reactor.next|:3|$1|a|");
    expect("REACTOR.MORE 3 5", "*3|+reactor.next|:3|$1|b|*3|+reactor.reply|:3|-GONE|");
    send("REACTOR.CANCEL 1");
    expect("REACTOR.CALL 4 1 -1 0 HELD", "*3|+reactor.reply|:4|-DEADLINE ");
    await().atMost(PATIENCE).until(() -> desk.cancelled.get() == 2);
  }

  @Test
  void aCallersHeadersReachTheHandler() throws IOException {
    connect(
        RespHandler.builder()
            .immediate("TAG", 1, request -> RespValue.bulk(request.header("tag"))));
    RespClient client = ends.connect(RespClient.builder(RdmaClient.create().port(port)));
    Map<String, String> tagged = Map.of("tag", "thé");

    assertThat(client.request(tagged, "TAG").block(PATIENCE).asString()).isEqualTo("thé");
    assertThat(client.stream(tagged, "TAG").blockLast(PATIENCE).asString()).isEqualTo("thé");
    assertThat(client.call("TAG").block(PATIENCE).isNil()).isTrue();
  }

  @Test
  void badFramesGetErrorsAndTheConnectionGoesOn() throws IOException {
    open(Ends.handler(desk));
    send("REACTOR.CALL 5 0 -1 0 HELD");
    expect(
        "REACTOR.CALL 5 0 -1 0 WHO",
        "-ERR a call needs a new, higher id, and no negative time or credit|");
    expect("REACTOR.CALL 6 0 -1 9 WHO", "-ERR a call has up to 64 headers, and then a command|");
    expect(
        "REACTOR.CALL 6 0 -1 0 REACTOR.CANCEL 5",
        "*3|+reactor.reply|:6|-ERR a call cannot hold reactor.cancel|");
    send("REACTOR.CALL 7 9223372036854775807 -1 0 HELD");
    expect(
        "REACTOR.CALL 8 0 -1 0 HELD",
        "*3|+reactor.refused|:8|%1$s|*3|+reactor.reply|:8|%1$s|"
            .formatted("-BUSY this connection's calls are over maxCalls or maxRequestBytes"));
    send("REACTOR.MORE 99 1");
    send("REACTOR.CANCEL 99");
    expect("PING", "+PONG|");

    socket.close();
    await().atMost(PATIENCE).until(() -> desk.cancelled.get() == 2);
  }

  @Test
  void aClientThatGrantsEndlessCreditAndNeverReadsStopsOnlyItsOwnStream() throws IOException {
    open(Ends.handler(desk));
    send("REACTOR.CALL 1 0 9223372036854775807 0 TICKS -1 10000");
    await().atMost(PATIENCE).until(() -> desk.produced.get() > 0);
    RespClient other = ends.connect(RespClient.builder(RdmaClient.create().port(port)));
    long before;
    do {
      before = desk.produced.get();
      assertThat(other.request("WHO").repeat(200).count().block(PATIENCE)).isEqualTo(201);
      assertThat(before).as("elements of 10 KB").isLessThan(5_000);
    } while (desk.produced.get() > before);
  }

  @Test
  void aCallThatIsTooLargeFailsAlone() throws IOException {
    open(Ends.handler(desk));
    RespClient client = ends.connect(RespClient.builder(RdmaClient.create().port(port)));
    var held = client.request("HELD").toFuture();

    assertThatThrownBy(() -> client.request("FAIL", "x".repeat(100_000)).block(PATIENCE))
        .hasMessageContainingAll("FAIL did not run", "maxRequestBytes");
    desk.gate.tryEmitValue("open");
    assertThat(held).succeedsWithin(PATIENCE);
  }

  @Test
  void callsNeedThePassword() throws IOException {
    connect(Ends.handler(desk).authenticator(Authenticator.password("sesame")));
    expect("REACTOR.CALL 1 0 -1 0 WHO", "-NOAUTH ");
    RespClient.Builder builder = RespClient.builder(RdmaClient.create().port(port));

    assertThatThrownBy(() -> ends.connect(builder).request("WHO").block(PATIENCE))
        .hasMessageContaining("NOAUTH");
    assertThat(ends.connect(builder.password("sesame")).request("WHO").block(PATIENCE).asString())
        .isEqualTo("desk");
  }
}
