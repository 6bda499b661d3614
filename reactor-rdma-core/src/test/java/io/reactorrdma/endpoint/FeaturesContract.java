package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each optional feature works, or is refused at no cost to the connection. Any device passes. */
abstract class FeaturesContract extends EndpointFixture {
  private static final int SIZE = 4096;

  private MemoryRegion mine;
  private MemoryRegion theirs;

  FeaturesContract(Fabric fabric) {
    super(fabric);
  }

  @BeforeEach
  void open() {
    connect();
    mine = client.register(SIZE, Access.LOCAL_WRITE).block(PATIENCE).put(0, randomBytes(SIZE));
    theirs = server.register(SIZE, Access.values()).block(PATIENCE);
  }

  /** Returns when the server has posted its receives. */
  private CompletableFuture<List<ReceivedMessage>> expect(int messages) {
    var received = server.messages(SIZE).take(messages).collectList().toFuture();
    // The second waits behind the ring's registration, and the last step behind its posting.
    server.executeAll(Mono.empty()).block(PATIENCE);
    server.register(1).block(PATIENCE);
    server.executeAll(Mono.empty()).block(PATIENCE);
    return received;
  }

  @ParameterizedTest
  @CsvSource({
    "WRITE_WITH_IMMEDIATE, write with immediate",
    "SEND_WITH_IMMEDIATE, send with immediate",
    "ATOMICS, atomic operations",
    "WINDOWS, memory windows",
    "ON_DEMAND_PAGING, on-demand paging",
    "READ_WITH_LOCAL_RIGHTS, REMOTE_WRITE"
  })
  void aFeatureWorksOrIsRefusedByName(DeviceFeature feature, String name) {
    boolean usesReceive = feature.name().endsWith("IMMEDIATE") && client.supports(feature);
    var received = expect(usesReceive ? 2 : 1);
    RemoteRegion remote = theirs.descriptor();
    Mono<?> use =
        switch (feature) {
          case WRITE_WITH_IMMEDIATE ->
              client.execute(WorkRequest.writeWithImmediate(mine, 0, 8, remote, 0, 7));
          case SEND_WITH_IMMEDIATE -> client.execute(WorkRequest.sendWithImmediate(mine, 0, 8, 7));
          case ATOMICS -> client.execute(WorkRequest.fetchAndAdd(remote, 0, 1));
          case WINDOWS ->
              client
                  .register(64, Access.WINDOWS)
                  .flatMap(region -> client.bindWindow(region, 0, 8, Access.REMOTE_READ));
          case ON_DEMAND_PAGING -> client.register(RegionSpec.of(SIZE).onDemand());
          default -> client.execute(WorkRequest.read(mine, 100, 8, remote, 0));
        };

    if (client.supports(feature)) {
      assertThat(use.block(PATIENCE)).isNotNull();
    } else {
      assertThat(failureOf(use))
          .isInstanceOf(RdmaException.class)
          .hasMessageContainingAll(fabric.capabilities().device(), name);
    }

    client.execute(WorkRequest.send(mine, 0, 50)).block(PATIENCE);
    List<ReceivedMessage> messages = Mono.fromFuture(received).block(PATIENCE);
    assertThat(messages.get(messages.size() - 1).bytes()).isEqualTo(mine.get(0, 50));
    assertThat(messages.get(0).immediate().orElse(0)).isEqualTo(usesReceive ? 7 : 0);
  }

  @Test
  void sendsOfEverySizeThatMightGoInlineArrive() {
    for (int size : new int[] {1, 32, 33, 48, 49, 80, 81, 96, 97, 101, 102, 188, 189}) {
      var received = expect(1);
      client.execute(WorkRequest.send(mine, 0, size)).block(PATIENCE);
      assertThat(Mono.fromFuture(received).block(PATIENCE).get(0).bytes())
          .isEqualTo(mine.get(0, size));
    }
  }

  /** On iWARP the write itself succeeds, and only the read behind it tells. */
  @Test
  void aWriteBeyondItsRightsChangesNothingAndEndsTheConnection() {
    MemoryRegion guarded = server.register(SIZE, Access.REMOTE_READ).block(PATIENCE);
    RemoteRegion real = guarded.descriptor();
    RemoteRegion forged = RemoteRegion.of(real.address(), SIZE, real.key(), Access.REMOTE_WRITE);

    Throwable failure =
        failureOf(
            client.executeAll(
                Flux.just(
                    WorkRequest.write(mine, 0, 64, forged, 0),
                    WorkRequest.flushToVisibility(real))));

    assertThat(failure).isInstanceOf(IOException.class);
    assertThat(client.connectionEvents().blockLast(PATIENCE))
        .isNotEqualTo(ConnectionEvent.ESTABLISHED);
    assertThat(guarded.get(0, SIZE)).containsOnly(0);
  }
}
