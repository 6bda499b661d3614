package io.reactorrdma.faults;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each of the {@link Protocols} begins on TCP, and moves to shared memory by itself. */
class MovesOnOneHostTest {
  @Test
  void everyProtocolMovesOnItsFirstConnection() {
    try (Child program = Child.java(List.of(), MovesOnOneHostTest.class)) {
      assertThat(program.awaitSuccess(PATIENCE.multipliedBy(3)))
          .doesNotContain(Node.WRONG, "ended moving", "LEAK:");
    }
  }

  /** The clients never stop, so they have a process of their own. */
  public static void main(String[] arguments) throws IOException {
    Protocols protocols = new Protocols();
    protocols.call("127.0.0.1", protocols.serve("127.0.0.1"));
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThat(protocols.paths())
                    .hasSize(Protocols.CONNECTIONS)
                    .containsOnly("SHARED_MEMORY"));
    List<Long> before = protocols.counts();
    await()
        .atMost(PATIENCE)
        .until(
            protocols::counts,
            now -> IntStream.range(0, now.size()).allMatch(i -> now.get(i) > before.get(i) + 16));
    System.exit(0);
  }
}
