package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static io.reactorrdma.verbs.Access.WINDOWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;

/** Scatter/gather, whole ranges and regions of over 1 GiB, on any provider. */
abstract class LargeTransfersContract extends MemoryFixture {
  private static final int MIB = 1 << 20;
  private static final long GIB = 1L << 30;

  LargeTransfersContract(Fabric fabric) {
    super(fabric);
  }

  private int mostRanges() {
    return Math.min(8, fabric.capabilities().maxScatterGather());
  }

  /** Adds ranges of {@code length} bytes, from the two regions in turn and with gaps between. */
  private static WorkRequest spread(
      WorkRequest first, int count, int length, MemoryRegion... regions) {
    WorkRequest request = first;
    for (int i = 1; i < count; i++) {
      request = request.and(regions[i % 2], 2L * i * length, length);
    }
    return request;
  }

  private static byte[] joined(int count, int length, MemoryRegion... regions) {
    ByteBuffer all = ByteBuffer.allocate(count * length);
    for (int i = 0; i < count; i++) {
      all.put(regions[i % 2].get(2L * i * length, length));
    }
    return all.array();
  }

  /** One region of the library's and one of the user's. */
  private MemoryRegion[] two(RdmaEndpoint endpoint, int length, boolean filled) {
    return new MemoryRegion[] {
      endpoint
          .register(length, REMOTE_WRITE)
          .block(PATIENCE)
          .put(0, filled ? randomBytes(length) : new byte[0]),
      endpoint
          .register(direct(filled ? randomBytes(length + 1) : new byte[length]), REMOTE_WRITE)
          .block(PATIENCE)
    };
  }

  @ParameterizedTest
  @CsvSource({"3", "50001"})
  void aMessageIsGatheredAndScattered(int length) {
    connect();
    int count = mostRanges();
    MemoryRegion[] from = two(client, 20 * length, true);
    MemoryRegion[] to = two(server, 20 * length, false);

    Completion received =
        exchange(
            spread(WorkRequest.send(from[0], 0, length), count, length, from),
            spread(WorkRequest.receive(to[0], 0, length + 1), count, length + 1, to));

    assertThat(received.length()).isEqualTo(count * length);
    assertThat(received.request().length()).isEqualTo(count * (length + 1));
    assertThat(joined(count, length + 1, to))
        .isEqualTo(Arrays.copyOf(joined(count, length, from), count * (length + 1)));
  }

  @Test
  void aWriteIsGatheredAndAReadIsScattered() {
    connect();
    int count = mostRanges();
    int readCount = Math.min(count, fabric.capabilities().maxReadScatterGather());
    MemoryRegion[] from = two(client, 2000, true);
    MemoryRegion[] to = two(client, 2000, false);
    MemoryRegion theirs = server.register(1000, REMOTE_READ, REMOTE_WRITE).block(PATIENCE);
    RemoteRegion remote = theirs.descriptor();

    client
        .executeAll(
            Flux.just(
                spread(WorkRequest.write(from[0], 0, 100, remote, 7), count, 100, from),
                spread(WorkRequest.read(to[0], 0, 100, remote, 7), readCount, 100, to)))
        .block(PATIENCE);

    assertThat(theirs.get(7, count * 100)).isEqualTo(joined(count, 100, from));
    assertThat(joined(readCount, 100, to)).isEqualTo(joined(readCount, 100, from));
  }

  @Test
  @Needs(DeviceFeature.SEND_WITH_IMMEDIATE)
  void emptyRangesAddNothingAndTheImmediateStays() {
    assumeTrue(mostRanges() >= 3);
    connect();
    MemoryRegion from = client.register(8).block(PATIENCE).put(0, randomBytes(8));
    MemoryRegion to = landing(server, 8);

    Completion some =
        exchange(
            WorkRequest.sendWithImmediate(from, 0, 0, 5).and(from, 0, 8).and(from, 8, 0),
            WorkRequest.receive(to, 0, 0).and(to, 0, 8));
    Completion none =
        exchange(
            WorkRequest.send(from, 0, 0).and(from, 0, 0),
            WorkRequest.receive(to, 0, 0).and(to, 0, 0));

    assertThat(some.immediate()).hasValue(5);
    assertThat(to.get(0, some.length())).isEqualTo(randomBytes(8));
    assertThat(none.length()).isZero();
  }

  @Test
  void rangesAreCheckedBeforeAnythingIsPosted() {
    connect();
    MemoryRegion[] local = two(client, 100, true);
    MemoryRegion readable = client.register(8).block(PATIENCE);
    MemoryRegion closed = client.register(8).block(PATIENCE);
    closed.close();
    MemoryRegion theirs = server.register(64, REMOTE_READ, REMOTE_WRITE).block(PATIENCE);
    RemoteRegion remote = theirs.descriptor();
    WorkRequest write = WorkRequest.write(local[0], 0, 1, remote, 0);
    WorkRequest read = WorkRequest.read(local[0], 0, 1, remote, 0);

    assertThatThrownBy(() -> write.and(local[0], 0, 64))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> write.and(readable, 8, 1))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> read.and(readable, 0, 1)).hasMessageContaining("LOCAL_WRITE");
    assertThatThrownBy(() -> spread(write, 9, 1, local)).hasMessageContaining("at most 8");
    assertThatThrownBy(() -> WorkRequest.atomicWrite(remote, 0, 1).and(readable, 0, 1))
        .hasMessageContaining("no local region");
    assertThat(failureOf(client.execute(write.and(theirs, 0, 1))))
        .hasMessageContaining("only on the endpoint");
    if (mostRanges() > 1) {
      assertThat(failureOf(client.execute(write.and(closed, 0, 1)))).hasMessageContaining("closed");
    }
    Map<WorkRequest, Integer> limits =
        Map.of(
            write,
            mostRanges(),
            read,
            Math.min(mostRanges(), fabric.capabilities().maxReadScatterGather()));
    limits.forEach(
        (first, most) -> {
          if (most < 8) {
            assertThat(failureOf(client.execute(spread(first, most + 1, 1, local))))
                .isInstanceOf(RdmaException.class)
                .hasMessageContainingAll(fabric.capabilities().device(), "at most " + most);
          }
        });
    assertThat(read(client, remote, 0, 64)).containsOnly(0);
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void whatACancelledScatterCatchesReachesTheNextReceive() {
    assumeTrue(mostRanges() >= 2);
    connect();
    MemoryRegion inbox = landing(server, 100);
    byte[] first = randomBytes(15);
    abandon(
        WorkRequest.receive(inbox, 20, 10).and(inbox, 0, 10),
        WorkRequest.receive(inbox, 40, 10).and(inbox, 60, 10));
    send(first);

    // The device still has both of these ranges, and the second message goes there.
    server.execute(WorkRequest.receive(inbox, 60, 10).and(inbox, 40, 10)).block(PATIENCE);
    MemoryRegion echo = landing(client, 15);
    var echoed = client.execute(WorkRequest.receive(echo, 0, 15)).toFuture();
    server.execute(WorkRequest.send(inbox, 60, 10).and(inbox, 40, 5)).block(PATIENCE);
    send(randomBytes(20));

    assertThat(server.messages(20).blockFirst(PATIENCE).bytes()).isEqualTo(randomBytes(20));
    assertThat(ByteBuffer.allocate(15).put(inbox.get(60, 10)).put(inbox.get(40, 5)).array())
        .isEqualTo(first);
    assertThat(echoed).succeedsWithin(PATIENCE);
    assertThat(echo.get(0, 15)).isEqualTo(first);
  }

  @Test
  void oneCallWritesAWholeRangeAndAnotherReadsItBack() {
    connect();
    int length = 2 * MIB + 77;
    MemoryRegion source = client.register(length + 3).block(PATIENCE).put(3, randomBytes(length));
    MemoryRegion target = landing(client, length + 9);
    RemoteRegion remote =
        server.register(length + 5, REMOTE_READ, REMOTE_WRITE).block(PATIENCE).descriptor();

    List<Completion> written =
        client.writeRange(source, 3, length, remote, 5).collectList().block(PATIENCE);
    List<Completion> read =
        client.readRange(target, 9, length, remote, 5).collectList().block(PATIENCE);

    assertThat(written).extracting(Completion::length).containsExactly(MIB, MIB, 77);
    assertThat(read)
        .extracting(part -> part.request().longOffset())
        .containsExactly(9L, MIB + 9L, 2 * MIB + 9L);
    assertThat(target.buffer(9, length)).isEqualTo(source.buffer(3, length));
    assertThat(client.readRange(target, 0, 0, remote, 0).count().block(PATIENCE)).isZero();
    assertThatThrownBy(() -> client.readRange(target, 0, length + 6, remote, 0))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> client.writeRange(source, 4, length, remote, 0))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> client.readRange(source, 0, length, remote, 0))
        .hasMessageContaining("LOCAL_WRITE");
    assertThatThrownBy(() -> client.writeRange(source, 0, 1, source.descriptor(), 0))
        .hasMessageContaining("has not granted");
  }

  @Test
  void aRangeIsPostedAsFarAsDemandGoesAndSixteenPartsAtMost() {
    Tap tap = new Tap(fabric.provider);
    connect(endpoints.settings(settings -> settings.withProvider(tap.provider)), endpoints);
    MemoryRegion target = landing(client, 20 * MIB);
    RemoteRegion remote = server.register(20 * MIB, REMOTE_READ).block(PATIENCE).descriptor();
    AtomicInteger posted = new AtomicInteger();
    // No read reaches the device, so each stays in flight.
    tap.intercept(
        "postSends",
        (arguments, proceed) -> {
          WorkBatch batch = (WorkBatch) arguments[0];
          if (batch.get(0).opcode != Opcode.READ) {
            return proceed.call();
          }
          posted.addAndGet(batch.take());
          return null;
        });
    CompletableFuture<Subscription> subscription = new CompletableFuture<>();
    client
        .readRange(target, 0, 20 * MIB, remote, 0)
        .subscribe(
            new BaseSubscriber<Completion>() {
              @Override
              protected void hookOnSubscribe(Subscription given) {
                subscription.complete(given);
              }

              @Override
              protected void hookOnError(Throwable closed) {}
            });

    List<Integer> counts = new ArrayList<>();
    for (long more : new long[] {3, Long.MAX_VALUE}) {
      MessageFixture.settle(client);
      counts.add(posted.get());
      subscription.join().request(more);
    }
    MessageFixture.settle(client);

    assertThat(counts).containsExactly(0, 3);
    assertThat(posted).hasValue(16);
    tap.fail("postSends"); // It ends the connection with no wait for those reads to be flushed.
    failureOf(client.execute(WorkRequest.send(target, 0, 1)));
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  @Tag("full")
  @Tag("huge")
  void aRegionOfOverTwoGibibytesWorksAcrossItsSeams(boolean ofFile) throws IOException {
    connect();
    long size = 2 * GIB + 3 * MIB;
    Access[] rights = {REMOTE_READ, REMOTE_WRITE, WINDOWS};
    Path file = fileOf(new byte[0]);
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.write(ByteBuffer.allocate(1), size - 1);
    }
    MemoryRegion huge =
        (ofFile ? server.register(file, rights) : server.register(RegionSpec.of(size, rights)))
            .block(PATIENCE);
    RemoteRegion remote = RemoteRegion.fromBytes(huge.descriptor().toBytes());
    assertThat(List.of(huge.size(), remote.length())).containsOnly(size);
    assertThatThrownBy(() -> huge.buffer(0, (int) GIB + 1)).hasMessageContaining("at most 1 GiB");
    assertThatThrownBy(() -> WorkRequest.send(huge, 0, (int) GIB + 1))
        .hasMessageContaining("writeRange");
    assertThat(WorkRequest.send(huge, 2 * GIB, 1).offset()).isEqualTo(2 * GIB);
    MemoryRegion small = client.register(2 * MIB, REMOTE_READ, REMOTE_WRITE).block(PATIENCE);

    for (long offset : new long[] {GIB - 50, 2 * GIB - 50, size - 100}) {
      write(randomBytes(100), remote, offset);
      assertThat(huge.get(offset, 100)).isEqualTo(randomBytes(100));
      huge.buffer(offset, 99).put(randomBytes(99));
      assertThat(read(client, remote, offset, 99)).isEqualTo(randomBytes(99));
      exchange(
          WorkRequest.send(small.put(0, randomBytes(98)), 0, 98),
          WorkRequest.receive(huge, offset, 98));
      assertThat(bytesOf(huge.buffer(offset, 98))).isEqualTo(randomBytes(98));
    }
    assertThat(huge.putLong(size - 8, 42).getLong(size - 8)).isEqualTo(42);
    small.put(0, randomBytes(2 * MIB));
    server.readRange(huge, 2 * GIB - 5, 2 * MIB, small.descriptor(), 0).blockLast(PATIENCE);
    assertThat(huge.get(2 * GIB - 5, 2 * MIB)).isEqualTo(randomBytes(2 * MIB));
    if (server.supports(DeviceFeature.WINDOWS)) {
      RemoteRegion window =
          server.bindWindow(huge, 2 * GIB + 7, 64, REMOTE_READ).block(PATIENCE).descriptor();
      assertThat(read(client, window, 0, 64)).isEqualTo(huge.get(2 * GIB + 7, 64));
    }
  }
}
