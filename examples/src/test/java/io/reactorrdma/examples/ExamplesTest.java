package io.reactorrdma.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs each example as a program, which must print nothing unexpected and end by itself. */
class ExamplesTest {
  @Test
  void theEchoComesBack() {
    assertThat(run(Example1Echo.class)).containsExactly("Echoed: Hello, RDMA");
  }

  @Test
  void theSenderWaitsForItsReader() {
    assertThat(run(Example2Backpressure.class))
        .satisfiesExactly(
            line ->
                assertThat(line).matches("Produced while nobody read: [0-9]{1,3} of 4096 chunks"),
            line -> assertThat(line).isEqualTo("Received once asked for: 67108864 bytes"));
  }

  @Test
  void theCommandServiceRepliesPushesAndRefuses() {
    assertThat(run(Example3CommandService.class))
        .containsExactly(
            "Reply: Hello, world",
            "Reply: 3",
            "Pushed: 3",
            "Pushed: 2",
            "Pushed: 1",
            "Reply: LIFTOFF",
            "Reply: ERR not for sale");
  }

  @Test
  void theClientStoresPipelinesAndSubscribes() {
    assertThat(run(Example4Client.class))
        .containsExactly("Value: hello", "Visits: 1000", "News: it works");
  }

  @Test
  void theWholeRemoteRegionIsReadIntact() {
    assertThat(run(Example5RemoteRead.class)).containsExactly("Read intact: 256 of 256 MiB");
  }

  @Test
  void everyReaderGetsTheWholeMappedFile() {
    assertThat(run(Example6MappedFile.class))
        .containsExactly("Readers that got all 64 MiB intact: 4 of 4");
  }

  @Test
  void flightMovesEveryRow() {
    // From Java 24 the JVM warns that Arrow uses Unsafe.
    assertThat(run(Example7Flight.class, "--add-opens=java.base/java.nio=ALL-UNNAMED"))
        .filteredOn(line -> !line.matches("WARNING: .*(sun.misc.Unsafe|org.apache.arrow).*"))
        .containsExactly("Rows: 4194304, sum: 8796090925056");
  }

  List<String> jvmOptions() {
    return List.of();
  }

  private List<String> run(Class<?> example, String... moreOptions) {
    List<String> options = Stream.concat(jvmOptions().stream(), Stream.of(moreOptions)).toList();
    try (Child child = Child.java(options, example)) {
      return child.awaitSuccess().lines().toList();
    }
  }
}
