package fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class RolloutTest {
  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void afterAotProcessingAFleetRollsForwardAndBackWithNoFailedCall() throws IOException {
    try (Child fleet =
        Child.java(
            List.of("-Dspring.aot.enabled=true", "-Dio.netty.leakDetection.level=simple"),
            Rollout.class,
            "127.0.0.1")) {
      assertThat(fleet.awaitSuccess(Duration.ofMinutes(8)))
          .contains("falls back to TCP", "The fleet went to RDMA and back, after AOT");
    }
    assertThat(
            Files.readString(
                    Path.of(
                        "target/classes/META-INF/native-image/io.reactorrdma/reactor-rdma-test-fleet/reachability-metadata.json"))
                .replace("\\/", "/"))
        .contains("META-INF/native/reactor-rdma/", "ShmProvider", "redisURI");
  }
}
