package io.reactorrdma.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmMemoryTest {
  @ParameterizedTest
  @CsvSource({
    "-Xmx1g, 7",
    "-Dnote=-XX:MaxDirectMemorySize=1, 7",
    "-XX:MaxDirectMemorySize=4096, 4096",
    "-XX:MaxDirectMemorySize=10M, 10485760",
    "MaxDirectMemorySize=3k, 3072",
    "-XX:MaxDirectMemorySize=1t -XX:MaxDirectMemorySize=5g, 5368709120"
  })
  void theLastOptionSetsTheLimitOnDirectMemory(String options, long bytes) {
    assertThat(JvmMemory.directLimitIn(List.of(options.split(" ", -1)), 7)).isEqualTo(bytes);
  }
}
