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

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.Residence;
import io.reactorrdma.internal.memory.ProcessLimit;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Registering the user's own buffers and files, and working in place, on any provider. */
abstract class UserMemoryContract extends MemoryFixture {
  /** More than one part of shm's relay, and than the least that disni pins on another thread. */
  private static final int LARGE = (1 << 20) + 13;

  private static final int SMALL = 16 * 1024;

  /** The kinds of memory that a user may bring. */
  enum Owner {
    BYTE_BUFFER,
    POOLED,
    ADAPTIVE_SLICE,
    MAPPED_BUFFER,
    FILE
  }

  /** A region, and a way to read its bytes that does not pass through the library. */
  private record Owned(MemoryRegion region, Callable<byte[]> bytes) {}

  UserMemoryContract(Fabric fabric) {
    super(fabric);
  }

  @BeforeEach
  void open() {
    connect();
  }

  private Owned own(RdmaEndpoint endpoint, Owner owner, byte[] bytes, Access... rights)
      throws IOException {
    int length = bytes.length;
    return switch (owner) {
      case BYTE_BUFFER -> {
        ByteBuffer buffer =
            ByteBuffer.allocateDirect(length + 100).put(24, bytes).limit(24 + length).position(24);
        yield new Owned(endpoint.register(buffer, rights).block(PATIENCE), () -> bytesOf(buffer));
      }
      case POOLED ->
          own(
              endpoint,
              PooledByteBufAllocator.DEFAULT.directBuffer(length, length).writeBytes(bytes),
              rights);
      case ADAPTIVE_SLICE ->
          own(
              endpoint,
              ByteBufAllocator.DEFAULT
                  .directBuffer(length + 8, length + 8)
                  .setBytes(8, bytes)
                  .slice(8, length),
              rights);
      case MAPPED_BUFFER -> {
        Path file = fileOf(bytes);
        yield new Owned(
            endpoint.register(map(file), rights).block(PATIENCE), () -> Files.readAllBytes(file));
      }
      case FILE -> {
        Path file = fileOf(bytes);
        yield new Owned(
            endpoint.register(file, rights).block(PATIENCE), () -> Files.readAllBytes(file));
      }
    };
  }

  private Owned own(RdmaEndpoint endpoint, ByteBuf buffer, Access... rights) {
    fabric.closeLater(buffer::release);
    return new Owned(
        endpoint.register(buffer, rights).block(PATIENCE), () -> ByteBufUtil.getBytes(buffer));
  }

  private static MappedByteBuffer map(Path file) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      return channel.map(MapMode.READ_WRITE, 0, channel.size());
    }
  }

  private static void cutShort(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.truncate(0);
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyOperationReachesTheOwnersVeryBytes(Owner owner) throws Exception {
    int length = owner == Owner.BYTE_BUFFER ? LARGE : SMALL;
    byte[] expected = randomBytes(length);
    Owned theirs = own(server, owner, expected, REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC);
    Owned mine = own(client, owner, new byte[length], REMOTE_WRITE);
    RemoteRegion remote = theirs.region.descriptor();
    assertThat(remote.length()).isEqualTo(length);

    client.execute(WorkRequest.read(mine.region, 0, length, remote, 0)).block(PATIENCE);
    assertThat(mine.bytes.call()).isEqualTo(expected);

    client
        .executeAll(
            Flux.just(
                WorkRequest.write(mine.region, 0, length - 5, remote, 5),
                WorkRequest.flushToVisibility(remote)))
        .block(PATIENCE);
    System.arraycopy(randomBytes(length), 0, expected, 5, length - 5);
    assertThat(theirs.bytes.call()).isEqualTo(expected);

    Completion received =
        exchange(
            WorkRequest.send(mine.region, 9, length - 9),
            WorkRequest.receive(theirs.region, 2, length - 2));
    System.arraycopy(randomBytes(length), 9, expected, 2, length - 9);
    assertThat(received.length()).isEqualTo(length - 9);
    assertThat(theirs.bytes.call()).isEqualTo(expected);

    client
        .executeAll(
            Flux.just(
                WorkRequest.atomicWrite(remote, 16, 40), WorkRequest.flushToVisibility(remote)))
        .block(PATIENCE);
    assertThat(theirs.region.getLong(16)).isEqualTo(40);
    if (client.supports(DeviceFeature.ATOMICS)) {
      assertThat(
              client
                  .execute(WorkRequest.fetchAndAdd(remote, 16, 2))
                  .block(PATIENCE)
                  .previousValue())
          .isEqualTo(40);
      assertThat(
              client
                  .execute(WorkRequest.compareAndSwap(remote, 16, 42, 7))
                  .block(PATIENCE)
                  .previousValue())
          .isEqualTo(42);
      assertThat(theirs.region.getLong(16)).isEqualTo(7);
    }
  }

  @Test
  void readOnlyMemoryCanBeReadAndSentButNotWritten() throws IOException {
    byte[] bytes = randomBytes(SMALL);
    MemoryRegion buffer =
        server.register(direct(bytes).asReadOnlyBuffer(), REMOTE_READ).block(PATIENCE);
    MemoryRegion file = server.register(fileOf(bytes), REMOTE_READ).block(PATIENCE);

    for (MemoryRegion region : List.of(buffer, file)) {
      assertThat(read(client, region.descriptor(), 0, SMALL)).isEqualTo(bytes);
      assertThat(region.buffer(0, 1).isReadOnly()).isTrue();
      assertThatThrownBy(() -> region.put(0, new byte[1])).hasMessageContaining("read-only");
      assertThatThrownBy(() -> region.putLong(0, 1)).hasMessageContaining("read-only");
      assertThatThrownBy(() -> WorkRequest.receive(region, 0, 1))
          .hasMessageContaining("LOCAL_WRITE");
    }
    MemoryRegion source = client.register(fileOf(bytes)).block(PATIENCE);
    MemoryRegion inbox = landing(server, 10);
    exchange(WorkRequest.send(source, 0, 10), WorkRequest.receive(inbox, 0, 10));
    assertThat(inbox.get(0, 10)).isEqualTo(Arrays.copyOf(bytes, 10));
  }

  @Test
  void whatCannotBeRegisteredIsRefusedWithItsReason() throws IOException {
    ByteBuffer readOnly = direct(new byte[8]).asReadOnlyBuffer();
    ByteBuf growing = Unpooled.directBuffer(8);
    ByteBuf composite =
        Unpooled.compositeBuffer().addComponent(true, Unpooled.directBuffer(8).writeLong(1));
    Path file = fileOf(new byte[8]);

    assertThatThrownBy(() -> server.register(ByteBuffer.allocate(8))).hasMessageContaining("heap");
    assertThatThrownBy(() -> server.register(Unpooled.wrappedBuffer(new byte[8])))
        .hasMessageContaining("heap");
    assertThatThrownBy(() -> server.register(direct(new byte[8]).position(8)))
        .hasMessageContaining("empty");
    assertThatThrownBy(() -> server.register(readOnly, REMOTE_WRITE))
        .hasMessageContaining("read-only");
    assertThatThrownBy(() -> server.register(readOnly, WINDOWS)).hasMessageContaining("read-only");
    assertThatThrownBy(() -> server.register(growing.asReadOnly(), LOCAL_WRITE))
        .hasMessageContaining("read-only");
    assertThatThrownBy(() -> server.register(growing.slice(0, 4)))
        .hasMessageContaining("directBuffer(length, length)");
    assertThatThrownBy(() -> server.register(composite.slice())).hasMessageContaining("composite");
    assertThatThrownBy(() -> server.register(file, WINDOWS)).hasMessageContaining("LOCAL_WRITE");
    assertThat(failureOf(server.register(folder.resolve("absent"))))
        .isInstanceOf(NoSuchFileException.class);
    assertThat(failureOf(server.register(folder))).hasMessageContaining("not a regular file");
    assertThat(failureOf(server.register(fileOf(new byte[0])))).hasMessageContaining("empty");

    ByteBuf fixed = Unpooled.directBuffer(8, 8);
    Mono<MemoryRegion> late = server.register(fixed);
    assertThat(fixed.release() && growing.release() && composite.release()).isTrue();
    assertThat(failureOf(late)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void aBufferThatIsNotAlignedHasItsWordsWhereItsAddressesAre() {
    ByteBuffer odd = ByteBuffer.allocateDirect(64).alignedSlice(8).position(3);
    MemoryRegion region = server.register(odd, REMOTE_READ, REMOTE_WRITE).block(PATIENCE);
    RemoteRegion remote = region.descriptor();

    assertThatThrownBy(() -> region.getLong(0)).hasMessageContaining("alignedSlice");
    assertThatThrownBy(() -> WorkRequest.atomicWrite(remote, 0, 1))
        .hasMessageContaining("multiple of 8");
    client
        .executeAll(
            Flux.just(
                WorkRequest.atomicWrite(remote, 5, 99), WorkRequest.flushToVisibility(remote)))
        .block(PATIENCE);
    assertThat(region.getLong(5)).isEqualTo(99);
  }

  @Test
  void aByteBufIsHeldUntilItsRegionIsClosedAndItsWorkHasEnded() {
    ByteBuf buffer = Unpooled.directBuffer(SMALL, SMALL);
    MemoryRegion region = server.register(buffer, LOCAL_WRITE).block(PATIENCE);
    buffer.release();
    var received = server.execute(WorkRequest.receive(region, 0, SMALL)).toFuture();
    MessageFixture.settle(server);
    assertThatThrownBy(() -> region.buffer(0, 1)).hasMessageContaining("ByteBuf itself");

    region.close();
    server.register(1).block(PATIENCE); // The control thread has done what the close asked of it.
    assertThat(buffer.refCnt()).isOne();
    send(randomBytes(SMALL));

    assertThat(received).succeedsWithin(PATIENCE);
    awaitThat(() -> buffer.refCnt() == 0);
  }

  @Test
  void aByteBufIsGivenBackAfterACancelAFailureOrTheEndpointsClose() {
    ByteBuf buffer = Unpooled.directBuffer(LARGE, LARGE);
    server.register(buffer).subscribe(MemoryRegion::close).dispose();
    awaitThat(() -> buffer.refCnt() == 1);

    server.register(buffer).block(PATIENCE);
    assertThat(buffer.refCnt()).isEqualTo(2);
    server.close().block(PATIENCE);
    assertThat(buffer.refCnt()).isOne();
    assertThat(failureOf(server.register(buffer))).hasMessageContaining("closed");
    assertThat(buffer.refCnt()).isOne();

    connect(endpoints, endpoints.settings(settings -> settings.withPinnedBudget(pinned() + LARGE)));
    assertThat(failureOf(server.register(buffer))).hasMessageContaining("budget");
    assertThat(buffer.release()).isTrue();
  }

  @Test
  void aBufferOfOurAllocatorThatGrowsLeavesItsOldMemoryToTheRegion() {
    PoolAllocator allocator =
        new PoolAllocator(new Arena(1 << 20, 4096, 1 << 20), 1, ByteBufAllocator.DEFAULT);
    ByteBuf buffer = allocator.directBuffer(SMALL).writeBytes(randomBytes(SMALL));
    MemoryRegion region = client.register(buffer.slice(0, SMALL), REMOTE_WRITE).block(PATIENCE);
    RemoteRegion remote = region.descriptor();
    buffer.writeZero(4 * SMALL);
    ByteBuf next = allocator.directBuffer(SMALL).writeZero(SMALL);

    MemoryRegion source = server.register(8).block(PATIENCE).put(0, randomBytes(8));
    server.execute(WorkRequest.write(source, 0, 8, remote, 0)).onErrorComplete().block(PATIENCE);
    assertThat(ByteBufUtil.getBytes(next)).containsOnly(0);
    next.release();
    buffer.release();
  }

  @Test
  void aBufferOfOurAllocatorThatIsBackAtItsOldSizeHasMovedAllTheSame() {
    PoolAllocator allocator =
        new PoolAllocator(new Arena(1 << 20, 4096, 1 << 20), 1, ByteBufAllocator.DEFAULT);
    ByteBuf buffer = allocator.directBuffer(SMALL);
    MemoryRegion region = client.register(buffer).block(PATIENCE);
    buffer.capacity(2 * SMALL).capacity(SMALL);

    assertThatThrownBy(() -> region.get(0, SMALL)).hasMessageContaining("resized");
    assertThat(failureOf(client.execute(WorkRequest.send(region, 0, 8))))
        .hasMessageContaining("resized");
    buffer.release();
  }

  @Test
  void aByteBufThatHasMovedIsNeverTouchedAgain() {
    ByteBuf buffer = Unpooled.directBuffer(SMALL, SMALL);
    MemoryRegion region = client.register(buffer.slice(0, SMALL)).block(PATIENCE);
    buffer.capacity(SMALL / 2);

    assertThatThrownBy(() -> region.get(0, SMALL)).hasMessageContaining("resized");
    assertThatThrownBy(() -> region.put(0, new byte[1])).hasMessageContaining("resized");
    assertThatThrownBy(() -> region.getLong(0)).hasMessageContaining("resized");
    assertThat(failureOf(client.execute(WorkRequest.send(region, 0, 8))))
        .hasMessageContaining("resized");
    buffer.release();
  }

  @Test
  void aByteBufferThatItsOwnerHasDroppedStaysUntilItsRegionIsClosed() {
    ByteBuffer[] only = {direct(randomBytes(SMALL))};
    WeakReference<ByteBuffer> weak = new WeakReference<>(only[0]);
    RemoteRegion remote = server.register(only[0], REMOTE_READ).block(PATIENCE).descriptor();
    only[0] = null;

    System.gc();

    assertThat(weak.get()).isNotNull();
    assertThat(read(client, remote, 0, SMALL)).isEqualTo(randomBytes(SMALL));
  }

  /**
   * A card goes on with the pages that it has pinned; on shm they have gone, and the work fails.
   */
  @ParameterizedTest
  @CsvSource({
    "false, read",
    "false, send",
    "false, atomicWrite",
    "true, read",
    "true, atomicWrite"
  })
  void aFileThatIsCutShortCostsAtMostItsConnection(boolean mappedByUser, String operation)
      throws IOException {
    Path file = fileOf(randomBytes(SMALL));
    Access[] rights = {REMOTE_READ, REMOTE_WRITE};
    MemoryRegion region =
        (mappedByUser ? server.register(map(file), rights) : server.register(file, rights))
            .block(PATIENCE);
    RemoteRegion remote = region.descriptor();
    MemoryRegion local = landing(client, SMALL);
    read(client, remote, 0, 1);

    cutShort(file);

    assertThatThrownBy(() -> region.get(0, SMALL)).hasMessageContaining("cut short");
    assertThatThrownBy(() -> region.put(0, new byte[1])).hasMessageContaining("cut short");
    assertThatThrownBy(() -> region.getLong(8)).hasMessageContaining("cut short");
    assertThatThrownBy(() -> region.putLong(8, 1)).hasMessageContaining("cut short");
    client.execute(WorkRequest.receive(local, 0, 8)).onErrorComplete().subscribe();
    MessageFixture.settle(client);
    Mono<Completion> work =
        switch (operation) {
          case "read" -> client.execute(WorkRequest.read(local, 0, SMALL, remote, 0));
          case "send" -> server.execute(WorkRequest.send(region, 0, 8));
          default -> client.execute(WorkRequest.atomicWrite(remote, 8, 1));
        };
    if (fabric.provider.name().equals("shm")) {
      assertThat(failureOf(work))
          .isInstanceOfSatisfying(
              WorkFailedException.class,
              e ->
                  assertThat(e.status())
                      .isEqualTo(
                          operation.equals("send")
                              ? CompletionStatus.LOCAL_PROTECTION_ERROR
                              : CompletionStatus.REMOTE_ACCESS_ERROR));
    } else if (operation.equals("send") && fabric.capabilities().device().startsWith("siw")) {
      // Software iWARP copies a short send through the mapping, not from the pinned pages.
      assertThat(failureOf(work)).isInstanceOf(WorkFailedException.class);
    } else {
      work.block(PATIENCE);
    }
  }

  @Test
  @Needs(DeviceFeature.ATOMICS)
  void aFileThatIsCutShortUnderAtomicOperationsEndsAtMostTheirConnection() throws IOException {
    Path file = fileOf(new byte[SMALL]);
    MemoryRegion region = server.register(file, REMOTE_ATOMIC).block(PATIENCE);
    Mono<Completion> add = client.execute(WorkRequest.fetchAndAdd(region.descriptor(), 8, 1));
    var adding = add.repeat(200).onErrorComplete(WorkFailedException.class).then().toFuture();
    while (region.getLong(8) < 3 && !adding.isDone()) {
      Thread.onSpinWait();
    }
    cutShort(file);

    assertThat(adding).succeedsWithin(PATIENCE);
    assertThatThrownBy(() -> region.getLong(8)).hasMessageContaining("cut short");
  }

  @Test
  void aFileThatHasBeenReplacedIsStillServedAsItWas() throws IOException {
    Path file = fileOf(randomBytes(SMALL));
    RemoteRegion remote = server.register(file, REMOTE_READ).block(PATIENCE).descriptor();

    Files.move(fileOf(new byte[SMALL]), file, StandardCopyOption.REPLACE_EXISTING);

    assertThat(read(client, remote, 0, SMALL)).isEqualTo(randomBytes(SMALL));
  }

  @ParameterizedTest
  @CsvSource({"right", "bounds", "closed"})
  @Needs(notIwarp = true)
  void aPeerReachesNoMoreOfABufferThanItWasGiven(String fault) {
    ByteBuffer whole = ByteBuffer.allocateDirect(128);
    MemoryRegion region =
        server
            .register(whole.slice(0, 64), fault.equals("right") ? REMOTE_READ : REMOTE_WRITE)
            .block(PATIENCE);
    RemoteRegion real = region.descriptor();
    MemoryRegion local = client.register(8).block(PATIENCE).put(0, randomBytes(8));
    if (fault.equals("closed")) {
      client.execute(WorkRequest.write(local, 0, 8, real, 0)).block(PATIENCE);
      region.close();
      server.register(1).block(PATIENCE); // The control thread has done what the close asked of it.
    }

    RemoteRegion forged = RemoteRegion.of(real.address(), 128, real.key(), REMOTE_WRITE);
    assertThat(
            failureOf(
                client.execute(
                    WorkRequest.write(local, 0, 8, forged, fault.equals("bounds") ? 60 : 8))))
        .isInstanceOf(WorkFailedException.class);
    assertThat(bytesOf(whole.position(8))).containsOnly(0);
  }

  @Test
  @Needs({DeviceFeature.WINDOWS, DeviceFeature.SEND_WITH_INVALIDATE})
  void aWindowOpensPartOfABufferUntilASendInvalidatesIt() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(LARGE);
    MemoryRegion region = server.register(buffer, LOCAL_WRITE, WINDOWS).block(PATIENCE);
    RemoteRegion window =
        server.bindWindow(region, 100L, 50, REMOTE_READ, REMOTE_WRITE).block(PATIENCE).descriptor();
    MemoryRegion local = client.register(direct(randomBytes(LARGE - 200))).block(PATIENCE);

    write(randomBytes(40), window, 10);
    Completion received =
        exchange(
            WorkRequest.sendWithInvalidate(local, 0, LARGE - 200, window),
            WorkRequest.receive(region, 200, LARGE - 200));

    assertThat(bytesOf(buffer.slice(110, 40))).isEqualTo(randomBytes(40));
    assertThat(bytesOf(buffer.position(200))).isEqualTo(randomBytes(LARGE - 200));
    assertThat(received.invalidatedKey()).hasValue(window.key());
    failureOf(client.execute(WorkRequest.read(landing(client, 8), 0, 8, window, 0)));
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void aBufferIsTheRegionItselfAndIsHarmlessAfterIt(boolean ofFile) throws IOException {
    Access[] rights = {REMOTE_READ, REMOTE_WRITE};
    MemoryRegion[] only = {
      (ofFile ? server.register(fileOf(new byte[SMALL]), rights) : server.register(SMALL, rights))
          .block(PATIENCE)
    };
    RemoteRegion remote = only[0].descriptor();
    ByteBuffer inPlace = only[0].buffer(100, 200).slice(0, 150).duplicate();
    assertThatThrownBy(() -> only[0].buffer(SMALL - 1, 2))
        .isInstanceOf(IndexOutOfBoundsException.class);

    inPlace.put(0, randomBytes(50));
    assertThat(read(client, remote, 100, 50)).isEqualTo(randomBytes(50));
    write(randomBytes(150), remote, 100);
    server.close().then(client.close()).block(PATIENCE);
    assertThatThrownBy(() -> only[0].buffer(0, 1)).hasMessageContaining("closed");
    only[0] = null;
    fabric.awaitNoHandles();
    System.gc();

    assertThat(bytesOf(inPlace)).containsOnly(0);
    inPlace.put(0, randomBytes(150));
  }

  @Test
  void withNoMappingsToSpareNothingNewIsAdmittedAndOpenConnectionsReachEveryRegion() {
    List<RemoteRegion> regions =
        IntStream.rangeClosed(1, 5)
            .mapToObj(n -> server.register(8, REMOTE_READ).block(PATIENCE).putLong(0, n))
            .map(MemoryRegion::descriptor)
            .toList();
    MemoryRegion local = landing(client, 8);
    long allOfThem = 1L << 40;
    ProcessLimit.MAPPINGS.promise(allOfThem);
    try {
      assertThat(failureOf(server.register(8))).hasMessageContaining("vm.max_map_count");
      assertThat(failureOf(endpoints.resolve(listen(endpoints).localAddress())))
          .hasMessageContaining("vm.max_map_count");
      for (int step = 0; step < 15; step++) {
        client.execute(WorkRequest.read(local, 0, 8, regions.get(step % 5), 0)).block(PATIENCE);
        assertThat(local.getLong(0)).isEqualTo(step % 5 + 1);
      }
    } finally {
      ProcessLimit.MAPPINGS.promise(-allOfThem);
    }
    assertThat(landing(server, 8).size()).isEqualTo(8);
  }

  @Test
  void aFileThatWasUsedInPlaceIsUnmappedAtItsCloseAndKeepsItsBytes() throws IOException {
    Path file = fileOf(randomBytes(SMALL)).toRealPath();
    MemoryRegion region = server.register(file).block(PATIENCE);
    ByteBuffer inPlace = region.buffer(0, SMALL);

    region.close();

    awaitThat(() -> !Files.readString(Path.of("/proc/self/maps")).contains(file.toString()));
    assertThat(bytesOf(inPlace)).containsOnly(0);
    assertThat(file).hasBinaryContent(randomBytes(SMALL));
  }

  @Test
  void memoryThatIsInUseInPlaceGoesBackAtItsCloseWithNoFault() throws IOException {
    int size = 4 << 20;
    MemoryRegion region = landing(server, size);
    ByteBuffer inPlace = region.buffer(0, size).put(0, randomBytes(size)).putLong(0, 1);
    long residentKib = Residence.ofRegionsKib();

    region.close();

    VarHandle words = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
    // An atomic instruction is the access whose fault the JVM would not survive.
    while (words.compareAndSet(inPlace, 0, 1L, 1L)) {
      assertThat(deadlineNs - System.nanoTime()).isPositive();
    }
    assertThat(Residence.ofRegionsKib()).isLessThan(residentKib - size / 1024 / 2);
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void aMessageIsNeverPutInPlaceWhereACancelledReceiveCouldOverwriteIt() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(24);
    MemoryRegion inbox = server.register(buffer, LOCAL_WRITE).block(PATIENCE);
    abandon(WorkRequest.receive(inbox, 0, 8), WorkRequest.receive(inbox, 8, 8));
    send(randomBytes(8));

    assertThat(failureOf(server.execute(WorkRequest.receive(inbox, 8, 8))))
        .hasMessageContaining("another buffer");
    server.execute(WorkRequest.receive(inbox, 16, 8)).block(PATIENCE);
    assertThat(bytesOf(buffer.slice(16, 8))).isEqualTo(randomBytes(8));
    send(randomBytes(7));
    server.execute(WorkRequest.receive(inbox, 8, 8)).block(PATIENCE);
    assertThat(bytesOf(buffer.slice(8, 7))).isEqualTo(randomBytes(7));
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void bytesThatACopyStandsInForAreNotGivenOutInPlace() {
    MemoryRegion inbox = landing(server, 16);
    abandon(WorkRequest.receive(inbox, 0, 8), WorkRequest.receive(inbox, 8, 8));
    send(randomBytes(8));
    server.execute(WorkRequest.receive(inbox, 8, 8)).block(PATIENCE);

    assertThatThrownBy(() -> inbox.buffer(0, 16)).hasMessageContaining("cancelled receive");
    assertThat(inbox.get(8, 8)).isEqualTo(randomBytes(8));
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 100_000})
  void workThatFollowsAReadInOneBatchSeesItsBytesAndDoesNotDisturbThem(int length) {
    connect();
    MemoryRegion theirs =
        server.register(2L * length, Access.REMOTE_READ, Access.REMOTE_WRITE).block(PATIENCE);
    RemoteRegion remote = theirs.put(0, randomBytes(length)).descriptor();
    MemoryRegion own = landing(client, 2 * length);

    client
        .executeAll(
            Flux.just(
                WorkRequest.read(own, 0, length, remote, 0),
                WorkRequest.write(own, length, length, remote, 0),
                WorkRequest.write(own, 0, length, remote, length),
                WorkRequest.flushToVisibility(remote)))
        .block(PATIENCE);

    assertThat(theirs.get(0, length)).containsOnly(0);
    assertThat(theirs.get(length, length)).isEqualTo(randomBytes(length));
  }
}
