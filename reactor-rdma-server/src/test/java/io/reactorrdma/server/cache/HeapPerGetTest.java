package io.reactorrdma.server.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeapPerGetTest {
  @Test
  void theServerAllocatesAtMost128BytesForAGet() {
    // In a JVM of its own, since leak detection and BlockHound allocate.
    List<String> options = new ArrayList<>(List.of("-Dio.netty.leakDetection.level=disabled"));
    if (Runtime.version().feature() >= 25) {
      // Without Unsafe, Netty itself makes a ByteBuffer for each copy.
      options.add("--sun-misc-unsafe-memory-access=allow");
    }
    try (Child program = Child.java(options, HeapPerGetProgram.class)) {
      program.awaitSuccess();
      for (String transport : List.of("shm", "tcp")) {
        String line = program.awaitLine(transport + " bytes per GET: ");
        // The key alone takes an array, so next to nothing means that the wrong thread was counted.
        assertThat(Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
            .as(line)
            .isBetween(16L, 128L);
      }
    }
  }
}
