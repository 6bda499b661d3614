package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.memory.Pages;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Registering once for many connections, on any provider. */
abstract class SharedRegistrationsContract extends MemoryFixture {
  private static final int MIB = 1 << 20;

  private final RdmaEndpoints sharing = endpoints.shareRegistrations();
  private final List<RdmaEndpoint> clients = new ArrayList<>();
  private final List<RdmaEndpoint> servers = new ArrayList<>();

  SharedRegistrationsContract(Fabric fabric) {
    super(fabric);
  }

  private void connect(int count, RdmaEndpoints forServer) {
    connect(count, endpoints, forServer);
  }

  private void connect(int count, RdmaEndpoints forClient, RdmaEndpoints forServer) {
    for (int i = 0; i < count; i++) {
      connect(forClient, forServer);
      clients.add(client);
      servers.add(server);
    }
  }

  /** All at once, so that most find the registration still being made. */
  private List<MemoryRegion> onEach(Function<RdmaEndpoint, Mono<MemoryRegion>> register) {
    return Flux.fromIterable(servers).flatMapSequential(register).collectList().block(PATIENCE);
  }

  @Test
  void eightClientsOfOneTablePinItOnceUntilTheLastHasGone() {
    connect(8, sharing);
    ByteBuffer table = ByteBuffer.allocateDirect(65 * MIB).put(64 * MIB, randomBytes(100));
    long before = pinned();

    List<MemoryRegion> regions = onEach(endpoint -> endpoint.register(table, REMOTE_READ));

    assertThat(pinned() - before).isBetween(65L * MIB, 65L * MIB + Pages.HOST.size());
    assertThat(regions)
        .extracting(MemoryRegion::descriptor)
        .containsOnly(regions.get(0).descriptor());
    for (int i = 0; i < 8; i++) {
      assertThat(pinned()).isGreaterThan(65L * MIB);
      assertThat(read(clients.get(i), regions.get(i).descriptor(), 64 * MIB, 100))
          .isEqualTo(randomBytes(100));
      servers.get(i).close().block(PATIENCE);
    }
    assertThat(pinned()).isLessThan(before);
  }

  @Test
  void onlyTheSameMemoryWithTheSameRightsInTheSameGroupIsShared() throws IOException {
    connect(1, sharing);
    connect(1, sharing.settings(settings -> settings.withQueueDepth(16)));
    ByteBuffer table = ByteBuffer.allocateDirect(64);
    ByteBuf netty = Unpooled.directBuffer(64, 64);
    Path file = fileOf(randomBytes(64));
    Path link = Files.createSymbolicLink(folder.resolve("link"), file);
    RdmaEndpoint first = servers.get(0);
    int before = fabric.open(ResourceTracker.Kind.REGION);

    onEach(endpoint -> endpoint.register(table, REMOTE_READ));
    List<MemoryRegion> ofNetty = onEach(endpoint -> endpoint.register(netty, REMOTE_READ));
    onEach(endpoint -> endpoint.register(endpoint == first ? file : link, REMOTE_READ));
    assertThat(fabric.open(ResourceTracker.Kind.REGION) - before).isEqualTo(3);

    first.register(table, REMOTE_WRITE).block(PATIENCE);
    first.register(ByteBuffer.allocateDirect(64), REMOTE_READ).block(PATIENCE);
    first.register(table.position(8), REMOTE_READ).block(PATIENCE);
    onEach(endpoint -> endpoint.register(64, REMOTE_READ));
    assertThat(fabric.open(ResourceTracker.Kind.REGION) - before).isEqualTo(8);

    Files.move(fileOf(new byte[64]), file, StandardCopyOption.REPLACE_EXISTING);
    assertThat(read(client, server.register(file, REMOTE_READ).block(PATIENCE).descriptor(), 0, 64))
        .containsOnly(0);

    netty.release();
    first.close().block(PATIENCE);
    assertThat(netty.refCnt()).isOne();
    assertThat(ofNetty.get(1).get(0, 1)).hasSize(1);
    server.close().block(PATIENCE);
    assertThat(netty.refCnt()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void outsideAGroupAKeyReachesOnlyItsOwnConnection(boolean otherGroups) {
    for (int i = 0; i < 2; i++) {
      connect(1, otherGroups ? sharing.shareRegistrations() : endpoints);
    }
    ByteBuffer table = direct(randomBytes(64));
    List<MemoryRegion> regions = onEach(endpoint -> endpoint.register(table, REMOTE_READ));
    RemoteRegion ofFirst = regions.get(0).descriptor();
    MemoryRegion stolen = landing(client, 64);

    assertThat(failureOf(client.execute(WorkRequest.read(stolen, 0, 64, ofFirst, 0))))
        .isInstanceOf(IOException.class);
    assertThat(stolen.get(0, 64)).containsOnly(0);
    assertThat(read(clients.get(0), ofFirst, 0, 64)).isEqualTo(randomBytes(64));
  }

  @Test
  void aRegistrationOutlivesTheEndpointThatBeganItAndAFailedOneIsTriedAgain() throws Exception {
    Tap tap = new Tap(fabric.provider);
    ExecutorService pinner = Executors.newSingleThreadExecutor();
    fabric.closeLater(pinner::shutdown);
    tap.intercept(
        "executorFor", (arguments, proceed) -> (Long) arguments[0] == 12_345 ? pinner : null);
    // Ends that share a loop share its completion queue, so both must see the same provider.
    connect(
        2,
        endpoints.settings(settings -> settings.withProvider(tap.provider)),
        sharing.settings(settings -> settings.withProvider(tap.provider)));
    ByteBuffer table = direct(randomBytes(12_345));
    CompletableFuture<Void> go = new CompletableFuture<>();
    tap.intercept(
        "register",
        (arguments, proceed) -> {
          if (tap.calls("register") == 1) {
            throw new RdmaException("injected");
          }
          go.join();
          return fabric.provider.submit(proceed).get();
        });
    assertThat(failureOf(server.register(table, REMOTE_READ))).hasMessage("injected");

    var begun = servers.get(0).register(table, REMOTE_READ).toFuture();
    var joined = server.register(table, REMOTE_READ).toFuture();
    var closed = servers.get(0).close().toFuture();
    servers.get(0).connectionEvents().blockLast(PATIENCE);
    go.complete(null);

    assertThat(begun).failsWithin(PATIENCE);
    assertThat(closed).succeedsWithin(PATIENCE);
    assertThat(read(client, Mono.fromFuture(joined).block(PATIENCE).descriptor(), 0, 12_345))
        .isEqualTo(randomBytes(12_345));
    assertThat(tap.calls("register")).isEqualTo(2);
  }
}
