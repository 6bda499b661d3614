package io.reactorrdma.soak;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SoakTest {
  @TempDir Path folder;

  private Child start(Class<?> main) {
    List<String> options =
        List.of(
            "-D" + Soak.SHM_FOLDER + "=" + folder, "-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch");
    return Child.java(options, main, "127.0.0.1", "3", "10");
  }

  @Test
  @Tag("full")
  void aShortSoakEndsAtItsStartingCounts() {
    try (Child soak = start(Soak.class)) {
      assertThat(soak.awaitSuccess(PATIENCE.plus(Duration.ofMinutes(1))))
          .containsPattern("handles: queue pair +0 +0 ")
          .contains("PASSED")
          .doesNotContain("LEAK:");
    }
  }

  /** Leaves a connection open between two readings. */
  static final class Leaker {
    private Leaker() {}

    public static void main(String[] arguments) throws IOException {
      Servers servers = new Servers(arguments[0]);
      var provider = servers.memory.providers().get(0);
      List<Gauges.Reading> start = Gauges.read(provider);
      RdmaClient.create().port(servers.echo.port()).connectNow();
      Soak.growth(start, Gauges.read(provider)).forEach(System.out::println);
    }
  }

  @Test
  void oneConnectionLeftOpenShowsInTheCounts() {
    try (Child leaker = start(Leaker.class)) {
      assertThat(leaker.awaitSuccess())
          .contains(
              "handles: queue pair grew from 0 to 2",
              "registered memory, KiB grew",
              "descriptors grew",
              "shm files grew",
              "shm mappings grew");
    }
  }

  @Test
  void anEchoWithOneWrongByteFails() {
    EmbeddedChannel channel = new EmbeddedChannel();
    CompletableFuture<Void> echo = new EchoCheck(channel).send(new byte[] {1, 2, 3});
    channel.runPendingTasks();

    channel.writeInbound(Unpooled.wrappedBuffer(new byte[] {1, 2, 4}));

    assertThatThrownBy(echo::join).hasMessageContaining("Wrong reply");
    channel.finishAndReleaseAll();
  }
}
