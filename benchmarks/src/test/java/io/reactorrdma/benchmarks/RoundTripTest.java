package io.reactorrdma.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.testing.Child;
import java.util.List;
import org.junit.jupiter.api.Test;

class RoundTripTest {
  @Test
  void aShortRunReportsBothTransportsAndTheirRatio() {
    try (Child benchmark = Child.java(List.of(), RoundTrip.class, "1", "200", "1000")) {
      assertThat(benchmark.awaitSuccess())
          .containsPattern("p50 +reactor-rdma, shared memory +\\d")
          .containsPattern("p50 +Reactor Netty, TCP on epoll loopback +\\d")
          .containsPattern("p99.9 +ratio +\\d");
    }
  }
}
