package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.LOCAL_WRITE;
import static io.reactorrdma.verbs.Access.REMOTE_ATOMIC;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static io.reactorrdma.verbs.Access.WINDOWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Guest;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What one-sided operations do, on any provider. */
abstract class RemoteMemoryContract extends EndpointFixture {
  private static final int SIZE = 8192;

  private MemoryRegion mine;
  private MemoryRegion theirs;
  private RemoteRegion remote;

  RemoteMemoryContract(Fabric fabric) {
    super(fabric);
  }

  private void open(Access... rights) {
    connect();
    mine =
        client
            .register(SIZE, fabric.capabilities().rightToReadInto())
            .block(PATIENCE)
            .put(0, randomBytes(SIZE));
    theirs = server.register(SIZE, rights).block(PATIENCE);
    remote = theirs.descriptor();
  }

  private Completion run(WorkRequest request) {
    return client.execute(request).block(PATIENCE);
  }

  private Completion receivedAfter(WorkRequest request) {
    var received = server.execute(WorkRequest.receive(theirs, 4096, 100)).toFuture();
    run(request);
    return Mono.fromFuture(received).block(PATIENCE);
  }

  private void assertThatThePeerRefuses(WorkRequest request) {
    assertThat(failureOf(client.execute(request)))
        .isInstanceOfSatisfying(
            WorkFailedException.class,
            e -> assertThat(e.status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR));
    assertThat(client.connectionEvents().collectList().block(PATIENCE))
        .containsExactly(ConnectionEvent.ESTABLISHED, ConnectionEvent.LOST);
  }

  @Test
  void writesAndReadsReachTheRightBytes() {
    open(REMOTE_READ, REMOTE_WRITE);

    run(WorkRequest.write(mine, 0, 5000, remote, 3));
    run(WorkRequest.flushToVisibility(remote));
    run(WorkRequest.read(mine, 5001, 100, remote, 3));

    byte[] written = Arrays.copyOf(randomBytes(SIZE), 5000);
    assertThat(theirs.get(3, 5000)).isEqualTo(written);
    assertThat(theirs.get(0, 3)).containsOnly(0);
    assertThat(mine.get(5001, 100)).isEqualTo(Arrays.copyOf(written, 100));
  }

  @Test
  @Needs({DeviceFeature.WRITE_WITH_IMMEDIATE, DeviceFeature.SEND_WITH_IMMEDIATE})
  void immediatesComeWithSendsAndWrites() {
    open(REMOTE_WRITE);

    Completion written = receivedAfter(WorkRequest.writeWithImmediate(mine, 0, 300, remote, 0, -7));
    Completion sent = receivedAfter(WorkRequest.sendWithImmediate(mine, 0, 10, 8));
    Completion plain = receivedAfter(WorkRequest.send(mine, 0, 11));

    assertThat(
            Stream.of(written, sent, plain)
                .map(
                    done ->
                        done.length() + " " + done.isWrite() + " " + done.immediate().orElse(0)))
        .containsExactly("300 true -7", "10 false 8", "11 false 0");
    assertThat(plain.immediate()).isEmpty();
    assertThat(theirs.get(0, 300)).isEqualTo(mine.get(0, 300));
  }

  @Test
  @Needs(DeviceFeature.ATOMICS)
  void atomicOperationsGiveWhatTheWordHeld() {
    open(REMOTE_WRITE, REMOTE_ATOMIC);

    run(WorkRequest.atomicWrite(remote, 16, 0x0102030405060708L));
    assertThat(theirs.getLong(16)).isEqualTo(0x0102030405060708L);
    theirs.putLong(16, 5);

    assertThat(run(WorkRequest.compareAndSwap(remote, 16, 4, 9)).previousValue()).isEqualTo(5);
    assertThat(run(WorkRequest.compareAndSwap(remote, 16, 5, 1L << 40)).previousValue())
        .isEqualTo(5);
    assertThat(run(WorkRequest.fetchAndAdd(remote, 16, -1)).previousValue()).isEqualTo(1L << 40);
    assertThat(theirs.getLong(16)).isEqualTo((1L << 40) - 1);
  }

  @Test
  @Needs(DeviceFeature.ATOMICS)
  void pipelinedAddsEachSeeTheirOwnValue() {
    open(REMOTE_ATOMIC);

    Flux<Completion> adds =
        client.completions(Flux.range(0, 500).map(i -> WorkRequest.fetchAndAdd(remote, 0, 1)));

    assertThat(adds.map(Completion::previousValue).collectList().block(PATIENCE))
        .isEqualTo(LongStream.range(0, 500).boxed().toList());
  }

  @Test
  @Needs(notIwarp = true)
  void workReportedOnErrorOnlyIsPipelinedAndRarelySignalled() {
    Tap tap = new Tap(fabric.provider);
    connect(endpoints.settings(settings -> settings.withProvider(tap.provider)), endpoints);
    mine = client.register(SIZE).block(PATIENCE).put(0, randomBytes(SIZE));
    theirs = server.register(SIZE, REMOTE_WRITE).block(PATIENCE);
    AtomicInteger completions = new AtomicInteger();
    tap.intercept(
        "poll",
        (arguments, proceed) -> {
          Object count = proceed.call();
          completions.addAndGet((Integer) count);
          return count;
        });

    client
        .executeAll(
            Flux.range(0, 1024)
                .map(i -> WorkRequest.write(mine, 8L * i, 8, theirs.descriptor(), 8L * i)))
        .block(PATIENCE);

    assertThat(theirs.get(0, SIZE)).isEqualTo(randomBytes(SIZE));
    assertThat(tap.calls("postSends")).isLessThanOrEqualTo(1024 / 32);
    assertThat(completions.get()).isLessThanOrEqualTo(1024 / 32);
  }

  @Test
  @Needs(notIwarp = true)
  void workReportedOnErrorOnlyStillReportsItsError() {
    open(REMOTE_WRITE);
    RemoteRegion wrong = RemoteRegion.of(remote.address() + SIZE, SIZE, remote.key(), REMOTE_WRITE);

    Flux<WorkRequest> work =
        Flux.range(0, 20).map(i -> WorkRequest.write(mine, 0, i + 1, i == 7 ? wrong : remote, 0));

    assertThat(failureOf(client.executeAll(work)))
        .hasMessageContaining("write of 8 bytes failed")
        .hasMessageContaining("does not allow");
  }

  private WorkRequest request(String operation, RemoteRegion at, long offset) {
    return switch (operation) {
      case "read" -> WorkRequest.read(mine, 0, 8, at, offset);
      case "write" -> WorkRequest.write(mine, 0, 8, at, offset);
      case "writeWithImmediate" -> WorkRequest.writeWithImmediate(mine, 0, 8, at, offset, 1);
      case "atomicWrite" -> WorkRequest.atomicWrite(at, offset, 1);
      case "compareAndSwap" -> WorkRequest.compareAndSwap(at, offset, 0, 1);
      default -> WorkRequest.fetchAndAdd(at, offset, 1);
    };
  }

  static Stream<Arguments> everyOperationAndFault() {
    return Stream.of(
            "read", "write", "writeWithImmediate", "atomicWrite", "compareAndSwap", "fetchAndAdd")
        .flatMap(
            operation ->
                Stream.of("key", "bounds", "right").map(fault -> Arguments.of(operation, fault)));
  }

  @ParameterizedTest
  @MethodSource("everyOperationAndFault")
  @Needs(notIwarp = true)
  void aForgedDescriptorIsRefusedByThePeer(String operation, String fault) {
    Access[] all = {REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC};
    open(fault.equals("right") ? new Access[] {LOCAL_WRITE} : all);
    assumeTrue(client.supports(DeviceFeature.ATOMICS) || !operation.matches("compare.*|fetch.*"));
    server.execute(WorkRequest.receive(theirs, 0, 0)).onErrorComplete().subscribe();
    RemoteRegion forged =
        RemoteRegion.of(
            remote.address(), 2 * SIZE, remote.key() + (fault.equals("key") ? 1 << 20 : 0), all);

    assertThatThePeerRefuses(request(operation, forged, fault.equals("bounds") ? SIZE : 0));

    assertThat(theirs.get(0, SIZE)).containsOnly(0);
  }

  @Test
  void boundsAlignmentAndRightsAreCheckedBeforePosting() {
    open(REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC);
    RemoteRegion closed = server.register(SIZE).block(PATIENCE).descriptor();

    for (String operation :
        List.of(
            "read",
            "write",
            "writeWithImmediate",
            "atomicWrite",
            "compareAndSwap",
            "fetchAndAdd")) {
      assertThatThrownBy(() -> request(operation, remote, SIZE - 7))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> request(operation, remote, -8))
          .isInstanceOf(IndexOutOfBoundsException.class);
      assertThatThrownBy(() -> request(operation, closed, 0))
          .hasMessageContaining("has not granted REMOTE_");
    }
    assertThatThrownBy(() -> WorkRequest.fetchAndAdd(remote, 4, 1))
        .hasMessageContaining("multiple of 8");
    assertThatThrownBy(() -> WorkRequest.flushToVisibility(closed))
        .hasMessageContaining("REMOTE_READ");
    assertThatThrownBy(() -> WorkRequest.flushToPersistence(remote))
        .hasMessageContaining("does not declare");
    assertThatThrownBy(() -> WorkRequest.sendWithInvalidate(mine, 0, 1, remote))
        .hasMessageContaining("Only a memory window");
    assertThatThrownBy(() -> server.bindWindow(theirs, 0, 8, REMOTE_READ))
        .hasMessageContaining("WINDOWS");
  }

  @Test
  void aFlushToPersistenceGoesOutWhereTheDescriptorDeclaresIt() {
    open(REMOTE_READ);
    byte[] declared = remote.toBytes();
    declared[1] = (byte) (declared[1] | RemoteRegion.PERSISTENT);

    assertThat(run(WorkRequest.flushToPersistence(RemoteRegion.fromBytes(declared))).request())
        .hasToString("flush");
  }

  @Test
  @Needs(
      value = {DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE},
      notIwarp = true)
  void aWindowWorksUntilASendInvalidatesIt() {
    open(LOCAL_WRITE, WINDOWS);
    RemoteRegion window =
        server.bindWindow(theirs, 1000, 64, REMOTE_WRITE).block(PATIENCE).descriptor();
    run(WorkRequest.write(mine, 0, 64, window, 0));

    Completion received = receivedAfter(WorkRequest.sendWithInvalidate(mine, 0, 5, window));

    assertThat(received.invalidatedKey()).hasValue(window.key());
    assertThat(theirs.get(1000, 64)).isEqualTo(mine.get(0, 64));
    assertThatThePeerRefuses(WorkRequest.write(mine, 64, 64, window, 0));
    assertThat(theirs.get(1000, 64)).isEqualTo(mine.get(0, 64));
  }

  /** Soft-RoCE's kernel crashes if it is asked to, so in the lab a failure here ends the guest. */
  @ParameterizedTest
  @ValueSource(strings = {"again", "new request", "more ranges", "one stream", "other endpoint"})
  @Needs(
      value = {DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE},
      notIwarp = true)
  void aWindowIsInvalidatedOnlyOnceAndTheConnectionGoesOn(String how) {
    open(LOCAL_WRITE, WINDOWS);
    RemoteRegion window =
        server.bindWindow(theirs, 1000, 64, REMOTE_WRITE).block(PATIENCE).descriptor();
    WorkRequest first = WorkRequest.sendWithInvalidate(mine, 0, 5, window);
    var received =
        server
            .completions(Flux.just(WorkRequest.receive(theirs, 4096, 100)).repeat(1))
            .map(Completion::length)
            .collectList()
            .toFuture();
    if (!how.equals("one stream")) {
      run(first);
    }

    Mono<?> second =
        switch (how) {
          case "again" -> client.execute(first);
          case "new request" -> client.execute(WorkRequest.sendWithInvalidate(mine, 8, 6, window));
          case "more ranges" -> client.execute(first.and(mine, 8, 0));
          case "one stream" -> client.executeAll(Flux.just(first, first, first));
          default -> server.execute(WorkRequest.sendWithInvalidate(theirs, 0, 6, window));
        };

    assertThatThrownBy(() -> second.block(PATIENCE))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContainingAll("already been invalidated", "bind a new window");
    run(WorkRequest.send(mine, 0, 7));
    assertThat(Mono.fromFuture(received).block(PATIENCE)).containsExactly(5, 7);
  }

  @Test
  @Needs(
      value = {DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE},
      notIwarp = true)
  void anInvalidationThatWasNeverPostedCanBeTriedAgain() {
    open(LOCAL_WRITE, WINDOWS);
    RemoteRegion window =
        server.bindWindow(theirs, 1000, 64, REMOTE_WRITE).block(PATIENCE).descriptor();
    WorkRequest invalidate = WorkRequest.sendWithInvalidate(mine, 0, 5, window);
    // The second request ends the stream while the first still waits for their common batch.
    Flux<WorkRequest> spoilt = Flux.just(invalidate, WorkRequest.send(theirs, 0, 1));
    assertThatThrownBy(() -> client.executeAll(spoilt).block(PATIENCE))
        .hasMessageContaining("only on the endpoint that made it");

    assertThat(receivedAfter(invalidate).invalidatedKey()).hasValue(window.key());
  }

  @ParameterizedTest
  @ValueSource(strings = {"bounds", "right", "closed"})
  @Needs(value = DeviceFeature.WINDOWS, notIwarp = true)
  void aWindowGivesNoMoreThanItsPart(String fault) {
    open(REMOTE_READ, REMOTE_WRITE, WINDOWS);
    MemoryWindow window = server.bindWindow(theirs, 1000, 64, REMOTE_READ).block(PATIENCE);
    RemoteRegion forged =
        RemoteRegion.of(
            window.descriptor().address(),
            2 * SIZE,
            window.descriptor().key(),
            REMOTE_READ,
            REMOTE_WRITE);
    run(request("read", forged, 56));
    // Soft-RoCE checks only the bounds of the region behind the window.
    int outside = fabric.provider == RdmaProvider.shm() ? 57 : SIZE;
    if (fault.equals("closed")) {
      window.close();
      await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.WINDOW) == 0);
      Fabric.on(fabric.provider.control(), () -> null);
    }

    assertThatThePeerRefuses(
        request(
            fault.equals("right") ? "write" : "read",
            forged,
            fault.equals("bounds") ? outside : 0));
  }

  @Test
  @Needs(notIwarp = true)
  void anotherConnectionsAddressAndKeyAreOfNoUse() {
    open(REMOTE_WRITE);
    MemoryRegion victim = theirs;
    open(REMOTE_WRITE);

    assertThatThePeerRefuses(WorkRequest.write(mine, 0, 64, victim.descriptor(), 0));

    assertThat(victim.get(0, SIZE)).containsOnly(0);
  }

  @Test
  void descriptorsTravelAsPrivateDataOnConnectAcceptAndReject() {
    RdmaListener listener = listen(endpoints);
    BlockingQueue<ConnectRequest> requests = requests(listener);
    client = resolve(endpoints, listener.localAddress());
    mine = client.register(8, REMOTE_READ).block(PATIENCE).putLong(0, 42);
    var connected = client.connect(mine.descriptor().toBytes()).toFuture();
    ConnectRequest request = Fabric.take(requests);
    server = closeLater(request.prepare().block(PATIENCE));
    theirs = server.register(8, REMOTE_WRITE).block(PATIENCE);
    server.accept(theirs.descriptor().toBytes()).block(PATIENCE);

    server
        .execute(WorkRequest.read(theirs, 0, 8, RemoteRegion.fromBytes(request.privateData()), 0))
        .block(PATIENCE);
    assertThat(theirs.getLong(0)).isEqualTo(42);
    assertThat(RemoteRegion.fromBytes(connected.join().acceptData()))
        .isEqualTo(theirs.descriptor());

    var refused = resolve(endpoints, listener.localAddress()).connect().toFuture();
    Fabric.take(requests).reject(theirs.descriptor().toBytes()).block(PATIENCE);
    assertThat(failureOf(Mono.fromFuture(refused)))
        .isInstanceOfSatisfying(
            ConnectionRejectedException.class,
            e ->
                assertThat(RemoteRegion.fromBytes(e.privateData())).isEqualTo(theirs.descriptor()));
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void aCancelledOperationKeepsItsMemoryUntilTheDeviceIsDone() {
    open(LOCAL_WRITE);
    int regions = fabric.open(ResourceTracker.Kind.REGION);
    // It cannot finish before the peer posts a receive.
    Disposable send = client.execute(WorkRequest.send(mine, 0, SIZE)).subscribe();
    client.executeAll(Mono.empty()).block(PATIENCE);

    send.dispose();
    mine.close();

    Fabric.on(fabric.provider.control(), () -> null);
    assertThat(fabric.open(ResourceTracker.Kind.REGION)).isEqualTo(regions);
    server.execute(WorkRequest.receive(theirs, 0, SIZE)).block(PATIENCE);
    assertThat(theirs.get(0, SIZE)).isEqualTo(randomBytes(SIZE));
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == regions - 1);
  }

  @Test
  void anOrderlyCloseIsToldApartFromALoss() {
    open();

    client.close().block(PATIENCE);

    assertThat(server.connectionEvents().collectList().block(PATIENCE))
        .containsExactly(ConnectionEvent.ESTABLISHED, ConnectionEvent.CLOSED);
  }

  @Test
  void aRegionIsAlignedAsAsked() {
    open();

    theirs = server.register(RegionSpec.of(100, REMOTE_WRITE).alignedTo(1 << 20)).block(PATIENCE);
    run(WorkRequest.write(mine, 0, 100, theirs.descriptor(), 0));

    assertThat(theirs.descriptor().address() % (1 << 20)).isZero();
    assertThat(theirs.memory.lease.region().memory().alignmentOffset(0, 1 << 20)).isZero();
    await().atMost(PATIENCE).until(() -> Arrays.equals(theirs.get(0, 100), mine.get(0, 100)));
  }

  @Test
  void memoryThatIsNotToBeHadIsRefusedClearly(@TempDir Path folder) throws IOException {
    open(REMOTE_WRITE);
    RegionSpec spec = RegionSpec.of(4096, REMOTE_READ);
    Path ordinaryFile = Files.write(folder.resolve("file"), new byte[4096]);

    if (!server.supports(DeviceFeature.ON_DEMAND_PAGING)) {
      assertThat(failureOf(server.register(spec.onDemand())))
          .hasMessageContaining("no on-demand paging");
    }
    assertThat(failureOf(server.register(spec.persistentIn(ordinaryFile))))
        .hasMessageContaining("persistent memory");
    assertThat(failureOf(server.register(RegionSpec.of(1 << 30).onHugePages())))
        .hasMessageContaining("vm.nr_hugepages");
    assertThat(run(request("write", remote, 0)).length()).isEqualTo(8);
  }

  @ChangesGuest // Only there can a test reserve huge pages.
  @Test
  @Needs(notIwarp = true)
  void aRegionCanBeOnHugePages(@TempDir Path mount) throws Exception {
    open();
    Guest.run("sysctl -q vm.nr_hugepages=4 && mount -t hugetlbfs none " + mount);
    try {
      theirs =
          server.register(RegionSpec.of(3_000_000, REMOTE_WRITE).onHugePages()).block(PATIENCE);
      run(WorkRequest.write(mine, 0, SIZE, theirs.descriptor(), 3_000_000 - SIZE));

      assertThat(theirs.get(3_000_000 - SIZE, SIZE)).isEqualTo(randomBytes(SIZE));
      assertThat(Files.readString(Path.of("/proc/meminfo")))
          .containsPattern("HugePages_Free: +2\n");
    } finally {
      Mono.when(client.close(), server.close()).block(PATIENCE);
      Guest.run("umount -l " + mount);
    }
  }

  @Test
  void theBudgetRefusesMoreMemoryUntilSomeIsFreed() {
    connect(endpoints.settings(settings -> settings.withPinnedBudget(1 << 20)), endpoints);
    MemoryRegion first = client.register(600_000).block(PATIENCE);

    assertThat(failureOf(client.register(600_000)))
        .hasMessageContaining("of 1024 KiB used")
        .hasMessageContaining("pinnedBudget");

    first.close();
    assertThat(client.register(600_000).block(PATIENCE).size()).isEqualTo(600_000);
  }
}
