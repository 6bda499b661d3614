package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.testing.Machine;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ConfigurableApplicationContext;

class MetricsTest {
  @RegisterExtension final Apps apps = new Apps();

  @ParameterizedTest
  @CsvSource({"timers,1,0", "observations,0,1", "none,0,0"})
  void aCommandMovesTheMetersAndIsTimedAtMostOnce(String choice, long timed, long observed) {
    int port = Machine.freePort();
    ConfigurableApplicationContext app =
        apps.full(
            List.of(),
            "reactor.rdma.server.port=" + port,
            "reactor.rdma.client.port=" + port,
            "reactor.rdma.metrics.commands=" + choice);
    MeterRegistry registry = app.getBean(MeterRegistry.class);
    FunctionCounter opened =
        registry
            .get("reactor.rdma.connections.opened")
            .tag("transport", "shared_memory")
            .functionCounter();
    double before = opened.count();

    app.getBean(RespClient.class).call("PING").block(PATIENCE);

    assertThat(opened.count()).isEqualTo(before + 2);
    for (String side : List.of("reactor.rdma.server", "reactor.rdma.client")) {
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(
                          List.of(
                              pings(registry, side + ".commands"),
                              pings(registry, side + ".command")))
                      .containsExactly(timed, observed));
    }
  }

  private static long pings(MeterRegistry registry, String timer) {
    return registry
        .find(timer)
        .tags("command", "ping", "transport", "shared_memory")
        .timers()
        .stream()
        .mapToLong(Timer::count)
        .sum();
  }
}
