package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.channel.ChannelFuture;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.Pair;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A stream on two devices of one guest. {@link RailsTwoGuestsTest} has links to cut. */
@ChangesGuest
class RailsLabTest extends LaneFixture {
  private static final String ADD = "rdma link add rxe9 type rxe netdev lab9";

  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final Random random = new Random(1);

  RailsLabTest() {
    super(Fabric.disni());
  }

  @AfterEach
  void removeTheSecondCard() {
    Guest.run("rdma link delete rxe9; ip link delete lab9");
  }

  @Test
  void aSecondCardIsFoundUsedAndDoneWithoutWhileItIsGone() {
    Guest.run(
        "ip link add lab9 type dummy && ip addr add 198.18.9.1/24 dev lab9"
            + " && ip link set lab9 mtu 4200 up && "
            + ADD);
    new RdmaMetrics().bindTo(meters);
    long ours = pinned();
    long theirs = kernels();
    int port = listen(new InetSocketAddress("0.0.0.0", 0), QUIET).localAddress().getPort();
    connect(new InetSocketAddress(Machine.labAddress(), port), QUIET);

    sendUntilTheSecondCardCarriesMore();
    // The same buffers are now registered with both cards.
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertThat(pinned() - ours).isEqualTo(kernels() - theirs));
    List<Pair> pairs = BulkLane.survey(client.channel).join();
    assertThat(pairs)
        .filteredOn(pair -> pair.failure() == null)
        .map(Pair::card)
        .contains("rxe0", "rxe9");

    // The reader stands still, so that the card goes with messages unread and others unsent.
    byte[] bytes = next(4 * MIB);
    setAutoRead(server, false);
    ChannelFuture write = client.channel.writeAndFlush(direct(client, bytes));
    Guest.run("rdma link delete rxe9");
    setAutoRead(server, true);
    done(write);
    assertThat(server.takeBytes(bytes.length)).isEqualTo(bytes);
    assertThat(count("failures")).isPositive();

    Guest.run(ADD);
    sendUntilTheSecondCardCarriesMore();
    assertThat(client.errors).isEmpty();
    assertThat(server.errors).isEmpty();
  }

  private void sendUntilTheSecondCardCarriesMore() {
    double before = count("bytes");
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(
            () -> {
              copiesOf(client, server, direct(client, next(MIB)));
              return count("bytes") >= before + BLOCK;
            });
  }

  private long kernels() {
    return fabric.provider.pinnedByProcess();
  }

  private byte[] next(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private double count(String meter) {
    return meters.find("reactor.rdma.card." + meter).tag("card", "rxe9").functionCounters().stream()
        .mapToDouble(FunctionCounter::count)
        .sum();
  }
}
