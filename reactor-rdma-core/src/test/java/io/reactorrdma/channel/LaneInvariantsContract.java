package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFuture;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Residence;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.IOException;
import java.lang.ref.Reference;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

/** What holds for large messages whatever the handler, the peer and the budget do. */
abstract class LaneInvariantsContract extends LaneFixture {
  /** Sixteen blocks, of which one lane posts four and its handler may keep four. */
  private static final RdmaSettings SMALL_POOL = QUIET.withBufferPool(8 * MIB);

  LaneInvariantsContract(Fabric fabric) {
    super(fabric);
  }

  @Test
  void noPeerCanReachThePoolOrChangeABufferThatHasBeenDelivered() {
    Tap tap = new Tap(fabric.provider);
    connect(QUIET.withProvider(tap.provider));
    Set<Access> rights = ConcurrentHashMap.newKeySet();
    tap.intercept(
        "allocate",
        (arguments, proceed) -> {
          rights.addAll(((RegionSpec) arguments[0]).access());
          return proceed.call();
        });
    tap.intercept(
        "register",
        (arguments, proceed) -> {
          ((Set<?>) arguments[1]).forEach(right -> rights.add((Access) right));
          return proceed.call();
        });
    warmUp(client, server);
    List<ByteBuf> kept = keepAll(server);
    byte[] first = randomBytes(BLOCK + 1);
    copiesOf(client, server, direct(client, first));
    List<ByteBuf> delivered = List.copyOf(kept);

    copiesOf(client, server, direct(client, randomBytes(2 * MIB)));
    done(client.channel.close());
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.REGION) == 0);

    assertThat(rights).containsExactly(Access.LOCAL_WRITE);
    assertThat(join(delivered)).as("even after the pool has closed").isEqualTo(first);
  }

  @Test
  void demandBoundsWhatIsInFlightAndAWriteEndsOnlyWhenItsBufferIsFree() {
    connectWithLane(SMALL_POOL);
    setAutoRead(server, false);
    byte[] bytes = randomBytes(2 * MIB);
    ByteBuf buffer = direct(client, bytes).retain();
    long before = total(Count.BYTES_SENT);

    ChannelFuture write = client.channel.writeAndFlush(buffer);

    // After a second with no credit, the window is filled too.
    await().atMost(PATIENCE).during(Duration.ofMillis(2500)).until(() -> !write.isDone());
    assertThat(total(Count.BYTES_SENT) - before).isLessThan(4L * BLOCK + 128 * 1024 + 1024);
    assertThat(client.channel.isWritable()).isFalse();
    assertThat(buffer.refCnt()).isGreaterThan(1);
    write.addListener(result -> buffer.setZero(0, bytes.length));
    setAutoRead(server, true);
    done(write);
    assertThat(server.takeBytes(bytes.length)).isEqualTo(bytes);
    assertThat(buffer.release()).isTrue();
    await().atMost(PATIENCE).until(client.channel::isWritable);
  }

  @Test
  void aBufferThatGrowsWhileItsSliceIsSentArrivesWhole() {
    connectWithLane(QUIET);
    byte[] bytes = randomBytes(2 * BLOCK);
    ByteBuf buffer = direct(client, bytes);

    on(
        client.channel.eventLoop(),
        () -> {
          client.channel.writeAndFlush(buffer.retainedSlice());
          buffer.capacity(MIB).release();
          return direct(client, new byte[bytes.length]).release();
        });

    assertThat(server.takeBytes(bytes.length)).isEqualTo(bytes);
  }

  @Test
  void aHandlerThatKeepsEveryBufferGetsCopiesAndStallsNobody() {
    InetSocketAddress address = listen(SMALL_POOL);
    connect(address, SMALL_POOL);
    warmUp(client, server);
    List<ByteBuf> kept = keepAll(server);
    byte[] bytes = randomBytes(3 * MIB);

    assertThat(copiesOf(client, server, direct(client, bytes)).in())
        .isEqualTo(bytes.length - 4L * BLOCK);

    assertThat(join(kept)).isEqualTo(bytes);
    assertThat(pinned()).isLessThan(10L * MIB);
    connect(address, SMALL_POOL);
    warmUp(client, server);
  }

  @Test
  void with8MibToPinEverythingWorksByCopying() {
    connect(QUIET.withPinnedBudget(8 * MIB));
    long before = pinned();

    assertThat(copiesOf(client, server, direct(client, randomBytes(MIB))).in()).isEqualTo(MIB);

    assertThat(pinned()).isEqualTo(before);
  }

  @Test
  void aConnectionThatSendsOnlySmallMessagesPaysNothing() {
    connect(QUIET.withBufferPool(0));
    long without = pinned();
    int regions = fabric.open(ResourceTracker.Kind.REGION);
    done(client.channel.close());
    await().atMost(PATIENCE).until(() -> pinned() == 0);

    connect(QUIET);
    for (int i = 0; i < 20; i++) {
      copiesOf(client, server, direct(client, randomBytes(16 * 1024)));
    }

    // The two ends may or may not share a completion queue, which on a card is pinned.
    assertThat(pinned())
        .isBetween(
            without - BLOCK / 2,
            fabric.capabilities().pinsQueues() ? without + BLOCK / 2 : without);
    assertThat(fabric.open(ResourceTracker.Kind.REGION)).isEqualTo(regions);
    assertThat(fabric.open(ResourceTracker.Kind.QUEUE_PAIR)).isEqualTo(2);
  }

  @Test
  void memoryIsRegisteredOffTheLoopsAndBytesAreCopiedMeanwhile() {
    Tap tap = new Tap(fabric.provider);
    connect(QUIET.withProvider(tap.provider));
    assertThatBytesFlowBothWays();
    client.takeBytes(0);
    server.echo = false;
    Set<Boolean> onControl = ConcurrentHashMap.newKeySet();
    CompletableFuture<Void> allowed = new CompletableFuture<>();
    Tap.Interceptor slow =
        (arguments, proceed) -> {
          onControl.add(fabric.provider.control().inEventLoop());
          while (!allowed.isDone()) {
            // The control thread stands still, as in a slow registration.
          }
          return proceed.call();
        };
    tap.intercept("allocate", slow).intercept("register", slow);

    try {
      assertThat(copiesOf(client, server, direct(client, randomBytes(BLOCK))).in())
          .isEqualTo(BLOCK);
    } finally {
      allowed.complete(null);
    }

    warmUp(client, server);
    assertThat(onControl).containsExactly(true);
  }

  private void sendThroughTheWindowUntil(BooleanSupplier enough) {
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .until(
            () -> {
              assertThat(copiesOf(client, server, direct(client, randomBytes(BLOCK))).in())
                  .isEqualTo(BLOCK);
              return enough.getAsBoolean();
            });
  }

  @Test
  void aPoolThatCannotGrowLeavesTheStreamToItsWindow() {
    Tap tap = new Tap(fabric.provider).fail("register");
    tap.intercept(
        "allocate",
        (arguments, proceed) -> {
          if (((RegionSpec) arguments[0]).size() >= MIB) {
            throw new RdmaException("injected failure of allocate");
          }
          return proceed.call();
        });
    connect(QUIET.withProvider(tap.provider));

    sendThroughTheWindowUntil(() -> tap.calls("accept") == 2 || tap.calls("reject") > 0);

    assertThat(copiesOf(client, server, direct(client, randomBytes(MIB))).in()).isEqualTo(MIB);
    assertThat(copiesOf(server, client, direct(server, randomBytes(BLOCK))).in()).isEqualTo(BLOCK);
  }

  @Test
  void aLaneThatCannotPostItsFirstBlocksLeavesTheStreamToItsWindow() {
    AtomicBoolean failed = new AtomicBoolean();
    Tap tap = new Tap(fabric.provider);
    tap.intercept(
        "postReceives",
        (arguments, proceed) -> {
          if (((WorkBatch) arguments[0]).get(0).length == BLOCK) {
            failed.set(true);
            throw new RdmaException("injected failure of postReceives");
          }
          return proceed.call();
        });
    connect(QUIET.withProvider(tap.provider));

    sendThroughTheWindowUntil(failed::get);

    assertThat(copiesOf(client, server, direct(client, randomBytes(MIB))).in()).isEqualTo(MIB);
    assertThatBytesFlowBothWays();
  }

  @Test
  void theAllocatorsBuffersOutliveTheConnection() {
    connectWithLane(QUIET);
    byte[] bytes = randomBytes(BLOCK);
    ByteBuf buffer = direct(client, bytes);
    done(client.channel.close());
    await().atMost(PATIENCE).until(() -> pinned() == 0);

    assertThat(buffer.isDirect()).isTrue();
    assertThat(ByteBufUtil.getBytes(buffer.writeByte(7))).startsWith(bytes).endsWith(7);
    assertThat(buffer.release()).isTrue();
  }

  @Test
  void aBlockThatOutlivesItsPoolIsUnmappedWhenItIsReleased() throws IOException {
    connectWithLane(QUIET);
    List<ByteBuf> kept = keepAll(server);
    byte[] bytes = randomBytes(BLOCK);
    copiesOf(client, server, direct(client, bytes));
    done(client.channel.close());
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.DOMAIN) == 0);
    assertThat(join(kept)).isEqualTo(bytes);

    // While this is reachable, no garbage collection can be what frees the memory.
    ByteBuffer view = kept.get(0).nioBuffer();
    long mappedKib = Residence.ofRegionsKib();
    kept.forEach(ByteBuf::release);
    kept.clear();

    try {
      assertThat(Residence.ofRegionsKib()).isLessThanOrEqualTo(mappedKib - BLOCK / 1024);
    } finally {
      Reference.reachabilityFence(view);
    }
  }
}
