package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Guest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceEvent;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Lab
class DisniRemoteMemoryTest extends RemoteMemoryContract {
  DisniRemoteMemoryTest() {
    super(Fabric.disni());
  }

  /** Plays the server to rping's client, which offers a buffer to read and then one to write to. */
  @Test
  void aPeerWrittenOnOurApiExchangesDataWithRping() {
    RdmaListener listener = listen(endpoints);
    var accepted = listener.requests().next().flatMap(ConnectRequest::prepare).toFuture();
    try (Child rping =
        Child.start(
            "rping",
            "-c",
            "-V",
            "-C",
            "3",
            "-S",
            "64",
            "-a",
            Machine.labAddress(),
            "-p",
            "" + listener.localAddress().getPort())) {
      server = closeLater(Mono.fromFuture(accepted).block(PATIENCE));
      MemoryRegion memory = server.register(128, Access.LOCAL_WRITE).block(PATIENCE);
      // rping asks for no RNR retries, so a receive is always posted before it is told to go on.
      var offer = nextOffer(memory);
      server.accept().block(PATIENCE);

      for (int step = 0; step < 6; step++) {
        RemoteRegion buffer = Mono.fromFuture(offer).block(PATIENCE);
        offer = nextOffer(memory);
        WorkRequest copy =
            step % 2 == 0
                ? WorkRequest.read(memory, 64, 64, buffer, 0)
                : WorkRequest.write(memory, 64, 64, buffer, 0);
        server.execute(copy).block(PATIENCE);
        assertThat(new String(memory.get(64, 64), US_ASCII))
            .startsWith("rdma-ping-" + step / 2 + ": ");
        server.execute(WorkRequest.send(memory, 16, 16)).onErrorComplete().block(PATIENCE);
      }

      assertThat(rping.awaitSuccess()).doesNotContain("mismatch");
    }
  }

  private CompletableFuture<RemoteRegion> nextOffer(MemoryRegion memory) {
    return server
        .execute(WorkRequest.receive(memory, 0, 16))
        .map(done -> ByteBuffer.wrap(memory.get(0, 16)))
        .map(
            offer ->
                RemoteRegion.of(
                    offer.getLong(0),
                    offer.getInt(12),
                    offer.getInt(8),
                    Access.REMOTE_READ,
                    Access.REMOTE_WRITE))
        .toFuture();
  }

  @ParameterizedTest
  @CsvSource({"1, PORT_DOWN", "2, DEVICE_REMOVED"})
  void losingADeviceEndsItsConnectionsAndNoOthers(int number, DeviceEvent.Type expected) {
    String address = "198.51.100." + number;
    Guest.run(
        "ip link add labN type dummy && ip addr add %s/32 dev labN && ip link set labN up && rdma link add rxeN type rxe netdev labN"
            .formatted(address)
            .replace("N", "" + number));
    var event =
        fabric.provider.deviceEvents().filter(each -> each.type() == expected).next().toFuture();
    RdmaListener listener = endpoints.listen(new InetSocketAddress(address, 0)).block(PATIENCE);
    fabric.closeLater(() -> listener.close().block(PATIENCE));
    List<RdmaEndpoint> onDevice = new CopyOnWriteArrayList<>();
    var listening =
        listener
            .requests()
            .flatMap(ConnectRequest::accept)
            .doOnNext(onDevice::add)
            .then()
            .toFuture();
    RdmaEndpoint doomed = resolve(endpoints, listener.localAddress()).connect().block(PATIENCE);
    var receive =
        doomed
            .execute(
                WorkRequest.receive(doomed.register(8, Access.LOCAL_WRITE).block(PATIENCE), 0, 8))
            .toFuture();
    connect();

    if (expected == DeviceEvent.Type.PORT_DOWN) {
      Guest.run("ip link set lab1 down");
    }
    Child early = expected == DeviceEvent.Type.PORT_DOWN ? null : startDeleting(number);

    assertThat(Mono.fromFuture(event).block(PATIENCE).device()).isEqualTo("rxe" + number);
    assertThat(receive).failsWithin(PATIENCE);
    assertThat(doomed.connectionEvents().last().block(PATIENCE)).isEqualTo(ConnectionEvent.LOST);
    Child delete = early == null ? startDeleting(number) : early;
    assertThat(listening)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("was removed");
    RemoteRegion other = server.register(8, Access.REMOTE_ATOMIC).block(PATIENCE).descriptor();
    assertThat(client.execute(WorkRequest.fetchAndAdd(other, 0, 1)).block(PATIENCE).previousValue())
        .isZero();

    Flux.fromIterable(onDevice).flatMap(RdmaEndpoint::close).then(doomed.close()).block(PATIENCE);
    try (Child deletion = delete) {
      deletion.awaitSuccess();
    }
  }

  /** Soft-RoCE's delete waits until every process has let go of the device. */
  private static Child startDeleting(int number) {
    return Child.start("rdma", "link", "delete", "rxe" + number);
  }
}
