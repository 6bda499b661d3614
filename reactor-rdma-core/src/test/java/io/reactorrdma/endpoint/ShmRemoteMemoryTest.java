package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.DeviceEvent;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShmRemoteMemoryTest extends RemoteMemoryContract {
  ShmRemoteMemoryTest() {
    super(Fabric.shm());
  }

  @Test
  void aDescriptorSurvivesSerialisationAndKeepsItsByteFormat() throws Exception {
    RemoteRegion region =
        RemoteRegion.of(
            0x1122334455667788L, 1L << 33, -2, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(region);
    }

    assertThat(new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject())
        .isEqualTo(region);
    assertThat(HexFormat.of().formatHex(region.toBytes()))
        .isEqualTo("01050000fffffffe11223344556677880000000200000000");
    assertThatThrownBy(() -> RemoteRegion.fromBytes(new byte[56]))
        .hasMessageContaining("not a region's descriptor");
  }

  @ParameterizedTest
  @EnumSource(names = {"QUEUE_PAIR_ERROR", "QUEUE_ERROR", "DEVICE_REMOVED"})
  @SuppressWarnings("unchecked")
  void eachFatalDeviceEventEndsItsConnection(DeviceEvent.Type type) {
    CompletableFuture<Consumer<DeviceEvent>> handler = new CompletableFuture<>();
    Tap tap =
        new Tap(fabric.provider)
            .intercept(
                "onDeviceEvent",
                (arguments, proceed) -> handler.complete((Consumer<DeviceEvent>) arguments[0]));
    connect(endpoints.settings(settings -> settings.withProvider(tap.provider)), endpoints);

    handler.join().accept(new DeviceEvent(type, "fake0", "injected"));

    assertThat(client.connectionEvents().last().block(PATIENCE)).isEqualTo(ConnectionEvent.LOST);
  }

  /** Hardware raises this event too; Soft-RoCE does not. */
  @Test
  void aPeersBadRequestIsADeviceEventAndEndsEvenAnIdleEndpoint() {
    var event =
        fabric
            .provider
            .deviceEvents()
            .filter(each -> each.type() == DeviceEvent.Type.QUEUE_PAIR_ERROR)
            .next()
            .toFuture();
    Tap tap = new Tap(fabric.provider).drop(each -> each.type() == CmEventType.DISCONNECTED);
    connect(endpoints, endpoints.settings(settings -> settings.withProvider(tap.provider)));

    failureOf(
        client.execute(
            WorkRequest.atomicWrite(RemoteRegion.of(8, 8, 1, Access.REMOTE_WRITE), 0, 1)));

    assertThat(event).succeedsWithin(PATIENCE);
    assertThat(failureOf(server.events())).hasMessageContaining("bad request from the peer");
  }
}
