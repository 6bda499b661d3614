package io.reactorrdma.benchmarks.programs;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reactorrdma.metrics.RdmaMetrics;

/**
 * Runs both ends of a stream in one process, and adds to each result the bytes that the two have
 * copied in that round, as the metrics count them. Takes the host, and the variants of {@link
 * StreamClient}.
 */
public final class CopyCounter {
  private CopyCounter() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          MeterRegistry registry = new SimpleMeterRegistry();
          new RdmaMetrics().bindTo(registry);
          int port = StreamServer.serve(Transport.RDMA, arguments[0]).port();
          StreamClient client = new StreamClient(Transport.RDMA.dialer(arguments[0], port));
          return (endNs, variant) -> {
            long before = copied(registry);
            Tally tally = client.run(endNs, variant);
            tally.note = " " + (copied(registry) - before);
            return tally;
          };
        });
  }

  private static long copied(MeterRegistry registry) {
    return (long)
        registry.get("reactor.rdma.bytes.copied").functionCounters().stream()
            .mapToDouble(FunctionCounter::count)
            .sum();
  }
}
