package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.testing.Child;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** JSON that is within the limits on size, and grows when it is read. */
class HeapTest {
  record Line(String item, long cents) {}

  static final class Wide {
    public List<String> a = new ArrayList<>();
    public List<String> b = new ArrayList<>();
    public long c;
  }

  interface Bags {
    Mono<Integer> untyped(List<Object> values);

    Mono<Integer> beans(List<Wide> values);

    Mono<Integer> sets(List<Set<Long>> values);

    Mono<Integer> lines(List<Line> values);
  }

  interface Source {
    List<Map<String, Line>> large();

    List<Object> parts();
  }

  @Test
  void onlyTheFirstPartOfAValueIsCountedByAGuess() {
    try (Decoding decoding = new Decoding(true)) {
      assertThat(decoding.canSpare(100_000)).isTrue();
      decoding.reserve(100_000);
      assertThat(decoding.canSpare(100_000)).isFalse();
    }
  }

  @Test
  void isServedOrRefusedAndNeverExhaustsTheHeap() {
    try (Child child =
        Child.java(List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"), HeapTest.class)) {
      assertThat(child.awaitSuccess()).contains("survived");
    }
  }

  private static String array(String element, int bytes) {
    return "[" + (element + ",").repeat(bytes / (element.length() + 1)) + element + "]";
  }

  /** Keeps each argument until the gate opens. */
  private static final class Keeper implements Bags {
    volatile Sinks.Empty<Void> gate = Sinks.empty();

    private Mono<Integer> keep(List<?> values) {
      return gate.asMono().then(Mono.fromSupplier(values::size));
    }

    @Override
    public Mono<Integer> untyped(List<Object> values) {
      return keep(values);
    }

    @Override
    public Mono<Integer> beans(List<Wide> values) {
      return keep(values);
    }

    @Override
    public Mono<Integer> sets(List<Set<Long>> values) {
      return keep(values);
    }

    @Override
    public Mono<Integer> lines(List<Line> values) {
      return Mono.just(values.size());
    }
  }

  public static void main(String[] arguments) {
    Keeper keeper = new Keeper();
    RespValue part =
        RespValue.array(RespValue.simple("reactor.object"), RespValue.bulk(array("{}", 120)));
    RespClient client =
        new Ends()
            .serveAndConnect(
                RespHandler.builder()
                    .include(Ends.SERVICES.serve(Bags.class, keeper))
                    .immediate(
                        "PARTS", 1, request -> RespValue.array(Collections.nCopies(20_000, part)))
                    .immediate("LARGE", 1, request -> RespValue.bulk(array("{}", 4_000_000))));
    try {
      for (String call :
          List.of("UNTYPED {}", "UNTYPED [[1]]", "UNTYPED {\"a\":1}", "BEANS {}", "SETS [1]")) {
        String[] words = call.split(" ", -1);
        assertThatThrownBy(
                () -> client.request(words[0], array(words[1], 4_000_000)).block(PATIENCE))
            .hasMessageContainingAll("ERR parameter 'values' needs about", "raise -Xmx");

        // Each of these fits, and all together would not.
        keeper.gate = Sinks.empty();
        Mono<String> one =
            client
                .request(words[0], array(words[1], 100_000))
                .map(reply -> "served")
                .onErrorResume(error -> Mono.just(error.getMessage()));
        var outcomes = Flux.range(0, 50).flatMap(i -> one).distinct().collectList().toFuture();
        assertThat(
                client
                    .request("LINES", array("{\"item\":\"tea\",\"cents\":1}", 1000))
                    .block(PATIENCE)
                    .asLong())
            .isPositive();
        keeper.gate.tryEmitEmpty();
        assertThat(outcomes.join())
            .hasSize(2)
            .contains("served")
            .anyMatch(outcome -> outcome.contains("Try again"));
      }
      assertThat(
              client
                  .request("LINES", array("{\"item\":\"tea\",\"cents\":1}", 3_000_000))
                  .block(PATIENCE)
                  .asLong())
          .isEqualTo(120_001);
      assertThatThrownBy(Ends.SERVICES.client(Source.class, client)::large)
          .hasMessageContaining("LARGE has run, but its result needs about");
      assertThatThrownBy(Ends.SERVICES.client(Source.class, client)::parts)
          .hasMessageContaining("PARTS has run, but its result needs about");
      System.out.println("survived");
    } catch (RuntimeException | AssertionError e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }
}
