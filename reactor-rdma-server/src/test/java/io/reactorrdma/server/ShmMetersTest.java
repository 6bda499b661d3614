package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.metrics.internal.Meters;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Test;
import reactor.netty.Connection;

class ShmMetersTest extends MetersContract {
  ShmMetersTest() {
    super(TransportKind.SHARED_MEMORY);
  }

  @Override
  String host() {
    return "127.0.0.1";
  }

  @Test
  void sharedMemoryIsNeverCountedAsRdma() {
    DoubleSupplier connections = change("connections.opened", "transport", "rdma");
    DoubleSupplier bytes = change("bytes", "transport", "rdma", "direction", "sent");

    ends.roundTrip(Ends.client(ends.bind(echo), TransportMode.RDMA));

    assertThat(connections.getAsDouble()).isZero();
    assertThat(bytes.getAsDouble()).isZero();
  }

  @Test
  void aServerSpinsForItsTcpConnectionsToo() {
    DoubleSupplier seconds = change("loop.spin.time");
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    ends.closeLater(() -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS));
    RdmaServer server =
        echo.mode(TransportMode.TCP)
            .runOn(loop)
            .settings(s -> s.withSpinTime(Duration.ofMillis(100)));
    Connection connection = ends.connect(Ends.client(ends.bind(server), TransportMode.TCP));

    Ends.echo(connection, "hello").block(PATIENCE);

    assertMovesByAtLeast(0.05, seconds);
  }

  @Test
  void aServerThatIsLeftWithTcpIsAFallback() {
    DoubleSupplier fallbacks = change("fallbacks", "side", "server", "reason", "unavailable");

    // No device serves a loopback address.
    ends.bind(echo.mode(TransportMode.AUTO).provider(RdmaProvider.disni()));

    assertMovesBy(1, fallbacks);
  }

  @Test
  void everyMeterIsBoundAndInTheManual() throws IOException {
    MeterRegistry registry = new SimpleMeterRegistry();
    new RdmaMetrics().bindTo(registry);
    // A card gets its meters when it is first used.
    ((VerbsProvider) RdmaProvider.disni()).tracker().counters().ofCard("mlx5_0");
    String manual = Files.readString(Machine.projectRoot().resolve("docs/operations/metrics.md"));

    for (Meters meter : Meters.values()) {
      assertThat(manual).contains("`" + meter.id().substring("reactor.rdma.".length()) + "`");
      assertThat(registry.find(meter.id()).meters().isEmpty())
          .as(meter.id())
          .isEqualTo(meter.id().endsWith(".commands"));
    }
  }
}
