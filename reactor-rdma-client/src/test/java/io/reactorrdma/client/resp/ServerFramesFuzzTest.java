package io.reactorrdma.client.resp;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** Whatever frames a server sends before it hangs up, each call ends and no buffer is kept. */
class ServerFramesFuzzTest {
  private static final List<String> KINDS =
      List.of("more", "more", "next", "next", "headers", "cancel", "reply", "done", "refused");
  private static final List<String> VALUES =
      List.of(
          ":2\r\n",
          ":-1\r\n",
          "_\r\n",
          "-ERR no\r\n",
          "$1\r\n3\r\n",
          "*3\r\n+a\r\n+b\r\n+c\r\n",
          "*2\r\n_\r\n*0\r\n",
          "$33000\r\n" + "x".repeat(33_000) + "\r\n");

  @Test
  void forAFewSeeds() throws IOException {
    fuzz(0, 30);
  }

  @Test
  @Tag("full")
  void forManySeeds() throws IOException {
    fuzz(30, 1500);
  }

  private static void fuzz(int from, int to) throws IOException {
    for (int seed = from; seed < to; seed++) {
      try (ScriptedServer server = new ScriptedServer()) {
        RespClient client = RespClient.builder(server.transport()).timeout(PATIENCE).build();
        try {
          run(server, client, seed);
        } finally {
          client.dispose();
        }
      }
    }
  }

  private static void run(ScriptedServer server, RespClient client, int seed) throws IOException {
    Random random = new Random(seed * 7919L);
    Queue<ByteBuf> uploaded = new ConcurrentLinkedQueue<>();
    Flux<ByteBuf> upload =
        Flux.range(0, 5)
            .map(i -> Unpooled.buffer().writeZero(1 + 5000 * i))
            .doOnNext(uploaded::add);
    ServiceCall call = ServiceCall.of("A").onReplyHeaders(headers -> {});
    CompletableFuture<Void> all =
        Flux.just(
                client.streamBuffers(call, upload),
                client.streamBuffers(call, upload),
                client.requestForBuffer(call, upload))
            .flatMap(answer -> Flux.from(answer).doOnNext(ByteBuf::release).onErrorComplete())
            .then()
            .toFuture();
    server.greet();
    server.answer("*3\r\n:1\r\n:100\r\n:1000000\r\n");
    for (int i = 0; i < 3; i++) {
      assertThat(server.read()).startsWith("reactor.upload " + (i + 1));
    }
    StringBuilder wire = new StringBuilder();
    for (int i = 0; i < 12; i++) {
      String kind = KINDS.get(random.nextInt(KINDS.size()));
      int values = random.nextInt(8) == 0 ? random.nextInt(3) : 1;
      wire.append(">%d\r\n+reactor.%s\r\n:%d\r\n".formatted(2 + values, kind, random.nextInt(5)));
      for (; values > 0; values--) {
        wire.append(VALUES.get(random.nextInt(kind.equals("more") ? 2 : VALUES.size())));
      }
    }
    try {
      server.write(wire.substring(0, wire.length() - random.nextInt(10)));
    } catch (IOException closedByClient) {
      // A frame that breaks the rules ends the connection.
    }
    server.hangUp();

    assertThat(all).as("seed %d", seed).succeedsWithin(PATIENCE);
    await()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(() -> uploaded.stream().allMatch(buffer -> buffer.refCnt() == 0));
  }
}
