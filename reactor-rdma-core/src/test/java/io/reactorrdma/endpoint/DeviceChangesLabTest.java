package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceEvent;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Further devices, which lose their carrier, fail over or are removed. */
@ChangesGuest
class DeviceChangesLabTest extends EndpointFixture {
  private final List<RdmaEndpoint> accepted = new CopyOnWriteArrayList<>();
  private RdmaListener listener;
  private CompletableFuture<Void> listening;

  DeviceChangesLabTest() {
    super(Fabric.disni());
  }

  /** Puts a device on the interface labN, and connects to a listener there. */
  private RdmaEndpoint connectOnNewDevice(int number) {
    String address = "198.51.100." + number;
    Guest.run(
        "ip addr add %s/32 dev labN && ip link set labN up && rdma link add rxeN type rxe netdev labN"
            .formatted(address)
            .replace("N", "" + number));
    listener = endpoints.listen(new InetSocketAddress(address, 0)).block(PATIENCE);
    fabric.closeLater(() -> listener.close().block(PATIENCE));
    listening =
        listener
            .requests()
            .flatMap(ConnectRequest::accept)
            .doOnNext(endpoint -> accepted.add(closeLater(endpoint)))
            .then()
            .toFuture();
    return dial();
  }

  private RdmaEndpoint dial() {
    int before = accepted.size();
    RdmaEndpoint endpoint = resolve(endpoints, listener.localAddress()).connect().block(PATIENCE);
    await().atMost(PATIENCE).until(() -> accepted.size() > before);
    return endpoint;
  }

  private CompletableFuture<DeviceEvent> next(DeviceEvent.Type type) {
    return fabric.provider.deviceEvents().filter(each -> each.type() == type).next().toFuture();
  }

  private static void assertThatItWorks(RdmaEndpoint from, RdmaEndpoint to) {
    RemoteRegion word =
        to.register(8, Access.REMOTE_ATOMIC).block(PATIENCE).putLong(0, 5).descriptor();
    assertThat(from.execute(WorkRequest.fetchAndAdd(word, 0, 1)).block(PATIENCE).previousValue())
        .isEqualTo(5);
  }

  /** Soft-RoCE's delete waits until every process has let go of the device. */
  private void closeAndDelete(int number, RdmaEndpoint... dialled) {
    Flux.fromIterable(accepted)
        .concatWithValues(dialled)
        .flatMap(RdmaEndpoint::close)
        .then(listener.close())
        .block(PATIENCE);
    Guest.run("rdma link delete rxeN && ip link delete labN".replace("N", "" + number));
  }

  @Test
  void aPortThatIsDownForAMomentEndsNothingAndItsIdleDeviceCanBeDeleted() {
    Guest.run("ip link add lab1 type dummy");
    RdmaEndpoint endpoint = connectOnNewDevice(1);
    var down = next(DeviceEvent.Type.PORT_DOWN);
    var up = next(DeviceEvent.Type.PORT_UP);

    Guest.run("ip link set lab1 carrier off");
    assertThat(Mono.fromFuture(down).block(PATIENCE).device()).isEqualTo("rxe1");
    Guest.run("ip link set lab1 carrier on");
    assertThat(up).succeedsWithin(PATIENCE);

    assertThatItWorks(endpoint, accepted.get(0));
    closeAndDelete(1, endpoint);
  }

  @Test
  void removingADeviceEndsItsConnectionsAndNoOthers() {
    Guest.run("ip link add lab2 type dummy");
    RdmaEndpoint doomed = connectOnNewDevice(2);
    var event = next(DeviceEvent.Type.DEVICE_REMOVED);
    MemoryRegion inbox = doomed.register(8, Access.LOCAL_WRITE).block(PATIENCE);
    var receive = doomed.execute(WorkRequest.receive(inbox, 0, 8)).toFuture();
    connect();

    try (Child deletion = Child.start("rdma", "link", "delete", "rxe2")) {
      assertThat(Mono.fromFuture(event).block(PATIENCE).device()).isEqualTo("rxe2");
      assertThat(receive).failsWithin(PATIENCE);
      assertThat(doomed.connectionEvents().last().block(PATIENCE)).isEqualTo(ConnectionEvent.LOST);
      assertThat(listening)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withMessageContaining("was removed");
      assertThatItWorks(client, server);
      Flux.fromIterable(accepted).flatMap(RdmaEndpoint::close).then(doomed.close()).block(PATIENCE);
      deletion.awaitSuccess();
    }
  }

  @Test
  void afterABondFailsOverItsConnectionsEndAtOnceAndItsListenerHearsNewOnes() {
    Guest.run(
        """
        ip link add lab3 type bond mode active-backup fail_over_mac active miimon 100 &&
        for leg in left right; do ip link add $leg type dummy && ip link set $leg master lab3; done
        """);
    RdmaEndpoint stale = connectOnNewDevice(3);

    Guest.run("ip link set lab3 type bond active_slave right");

    // Either end may hear of it first, and the other may then see only the disconnect.
    assertThat(
            Flux.just(stale, accepted.get(0))
                .flatMap(
                    end ->
                        end.events()
                            .then(Mono.just(""))
                            .onErrorResume(e -> Mono.just(e.getMessage())))
                .collectList()
                .block(PATIENCE))
        .anyMatch(message -> message.contains("failed over"));
    RdmaEndpoint fresh = await().atMost(PATIENCE).ignoreExceptions().until(this::dial, end -> true);
    assertThatItWorks(fresh, accepted.get(accepted.size() - 1));
    assertThat(listening).isNotDone();
    closeAndDelete(3, stale, fresh);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "::1"})
  void realRdmaOnALoopbackAddressIsRefusedWithTheCauseAndTheFix(String host) {
    RdmaEndpoints forced = endpoints.settings(settings -> settings.withProvider(fabric.provider));
    InetSocketAddress address = new InetSocketAddress(host, 7000);

    assertThat(List.of(failureOf(forced.listen(address)), failureOf(forced.resolve(address))))
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .hasMessageContainingAll(
                        "no RDMA device serves a loopback address",
                        "'rdma link'",
                        "shared memory"));
  }
}
