package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Thousands of shm clients are killed together, and the server has a small heap. */
class MassDisconnectTest {
  @TempDir Path folder;

  @Test
  void aThousandOnATinyHeap() throws IOException {
    kill(1000, "40m");
  }

  @Test
  @Tag("full")
  void fourThousand() throws IOException {
    kill(4000, "192m");
  }

  private void kill(int clients, String heap) throws IOException {
    try (Child server = EchoProgram.start(folder, heap, "server", "0")) {
      server.awaitLine("ready");
      try (Child bystander = EchoProgram.start(folder, "64m", "clients", "1")) {
        bystander.awaitLine("ready");
        int heapBefore = heapMib(server);
        try (Child crowd = EchoProgram.start(folder, "512m", "clients", "" + clients)) {
          await()
              .atMost(PATIENCE.multipliedBy(5))
              .until(() -> crowd.output().contains("ready") || !crowd.process().isAlive());
          await()
              .atMost(PATIENCE)
              .until(() -> EchoProgram.ask(server).startsWith((clients + 1) + " open"));
        }

        await()
            .atMost(PATIENCE)
            .until(
                () -> {
                  assertThat(EchoProgram.ask(bystander)).isEqualTo("echoed 20000");
                  return EchoProgram.ask(server).startsWith("1 open");
                });
        await()
            .atMost(PATIENCE)
            .untilAsserted(() -> assertThat(heapMib(server)).isLessThan(heapBefore + 6));
        assertThat(server.output()).doesNotContain("OutOfMemoryError");
      }
    }
  }

  private static int heapMib(Child server) throws IOException {
    return Integer.parseInt(EchoProgram.ask(server).replaceAll(".* ", ""));
  }
}
