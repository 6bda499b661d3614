package io.reactorrdma.server.cache;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.server.resp.Peer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpServer;

/** The system gets a cache's memory back, however its user lets go of it. */
@Tag("full")
class DroppedCacheTest {
  @ParameterizedTest
  @ValueSource(strings = {"drop", "dispose", "flush"})
  void residentMemoryReturns(String way) {
    List<String> options =
        List.of("-Xms48m", "-Xmx48m", "-XX:+AlwaysPreTouch", "-XX:MaxDirectMemorySize=256m");
    try (Child program = Child.java(options, Program.class, way)) {
      assertThat(program.awaitSuccess(PATIENCE.multipliedBy(3))).doesNotContain("LEAK:", "WARN ");
    }
  }

  static final class Program {
    private static final long VALUE_BYTES = 120 << 20;

    private Program() {}

    public static void main(String[] arguments) throws IOException {
      // The C library keeps freed blocks for itself only from the second round on.
      for (int round = 0; round < 2; round++) {
        long full = fillAndLetGo(arguments[0]);
        await()
            .atMost(PATIENCE)
            .until(
                () -> {
                  if (arguments[0].equals("drop")) {
                    System.gc();
                  }
                  return residentBytes() < full - VALUE_BYTES / 2;
                });
      }
      System.exit(0);
    }

    /** Returns the resident memory at its fullest. */
    private static long fillAndLetGo(String way) throws IOException {
      Cache cache = Cache.create(128 << 20);
      DisposableServer server =
          TcpServer.create()
              .host("127.0.0.1")
              .handle(RespHandler.builder().include(cache).build())
              .bindNow(PATIENCE);
      try (Peer peer = new Peer(server.port())) {
        assertThat(peer.call("SETRANGE k " + VALUE_BYTES + " x").isError()).isFalse();
        peer.call("EXPIRE k 1000");
        long full = residentBytes();
        if (way.equals("dispose")) {
          cache.dispose();
        } else if (way.equals("flush")) {
          peer.call("FLUSHALL");
        }
        return full;
      } finally {
        server.disposeNow(PATIENCE);
      }
    }

    private static long residentBytes() throws IOException {
      String status = Files.readString(Path.of("/proc/self/status"));
      return 1024 * Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }
  }
}
