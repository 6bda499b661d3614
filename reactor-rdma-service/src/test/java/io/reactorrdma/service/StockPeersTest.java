package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Valkey's own programs at the other end. */
class StockPeersTest {
  @RegisterExtension final Ends ends = new Ends();

  private static String cli(int port, String... words) {
    List<String> command = new ArrayList<>(List.of(Machine.valkey("valkey-cli"), "-p", "" + port));
    command.addAll(List.of(words));
    try (Child child = Child.start(new ProcessBuilder(command))) {
      return child.awaitSuccess().strip();
    }
  }

  @Test
  void valkeyCliCallsTheMethodsAndIsToldTheirParameters() {
    RdmaServer both = RdmaServer.create().mode(TransportMode.AUTO);
    int port = ends.serve(both, Ends.handler(new QuoteDesk("desk"))).port();
    String json = "{\"id\":\"" + UUID.randomUUID() + "\",\"item\":\"tea\",\"cents\":%d}";

    assertThat(cli(port, "QUOTE", json.formatted(4))).isEqualTo(json.formatted(8));
    assertThat(cli(port, "TICKS", "3", "1").lines()).hasSize(3).allMatch(l -> l.startsWith("{"));
    assertThat(cli(port, "COMMAND", "DOCS", "ticks"))
        .contains("(long count, int itemLength) -> stream of Quote", "name\nitemLength");
  }

  interface Lists {
    Mono<Long> rpush(String key, String... values);

    Flux<String> lrange(String key, long from, long to);
  }

  @Test
  void aServerWithoutServiceCallsGetsOrdinaryCommands() {
    int port = Machine.freePort();
    String server = Machine.valkey("valkey-server");
    try (Child valkey =
        Child.start(server, "--bind", "127.0.0.1", "--port", "" + port, "--save", "")) {
      valkey.awaitLine("Ready to accept connections");
      RdmaClient tcp = RdmaClient.create().mode(TransportMode.TCP).port(port);
      Lists lists = Ends.SERVICES.client(Lists.class, ends.connect(RespClient.builder(tcp)));

      assertThat(lists.rpush("k", "a", "b", "c").block(PATIENCE)).isEqualTo(3);
      assertThat(
              Flux.range(0, 3)
                  .flatMapSequential(from -> lists.lrange("k", from, -1))
                  .collectList()
                  .block(PATIENCE))
          .containsExactly("a", "b", "c", "b", "c", "c");
    }
  }
}
