package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits and shared mode, on any provider. */
abstract class ManyConnectionsContract extends ChannelFixture {
  private static final RdmaSettings SHARED = QUIET.withSharedPool(SendPool.SEGMENT);

  ManyConnectionsContract(Fabric fabric) {
    super(fabric);
    loops = Fabric.PLAIN_LOOP;
  }

  @ParameterizedTest
  @CsvSource({"connections, limit of 2 connections", "budget, pinned-memory budget is spent"})
  void atALimitANewConnectionIsToldWhyAndTheOthersGoOn(String limit, String reason) {
    InetSocketAddress address =
        listen(
            limit.equals("budget")
                ? QUIET.withPinnedBudget(
                    (fabric.provider == RdmaProvider.shm() ? 1500 : 1700) * 1024L)
                : QUIET.withMaxConnections(2));
    connect(address, QUIET);
    Side first = client;
    connect(address, QUIET);

    assertThatThrownBy(() -> done(dial(address, QUIET, new Side())))
        .isInstanceOf(ConnectionRejectedException.class)
        .hasMessageContaining(reason);
    assertThatBytesFlowBothWays();

    done(first.channel.close());
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 2);
    on(fabric.provider.control(), () -> null);
    await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> connect(address, QUIET));
  }

  @Test
  void aBurstOfRequestsIsAcceptedAFewToATurn() {
    RdmaServerSocketChannel listener = listen(fabric.address(0), QUIET);
    List<Integer> bursts = new CopyOnWriteArrayList<>();
    listener
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              private int count;

              @Override
              public void channelRead(ChannelHandlerContext context, Object child) {
                count++;
                context.fireChannelRead(child);
              }

              @Override
              public void channelReadComplete(ChannelHandlerContext context) {
                bursts.add(count);
                count = 0;
              }
            });
    on(listener.eventLoop(), () -> listener.config().setAutoRead(false));
    List<ChannelFuture> dials =
        Stream.generate(() -> dial(listener.localAddress(), QUIET, new Side())).limit(20).toList();
    await()
        .atMost(PATIENCE)
        .during(Duration.ofMillis(200))
        .until(() -> fabric.open(ResourceTracker.Kind.ID) >= 40);

    listener.config().setAutoRead(true);

    dials.forEach(ChannelFixture::done);
    assertThat(bursts).containsExactly(16, 4);
  }

  @Test
  void inSharedModeAConnectionPinsOnlyItsWindow() {
    InetSocketAddress address = listen(SHARED.withWindowMemory(8192));
    connect(address, SHARED.withWindowMemory(8192));
    long pinned = fabric.provider.tracker().pinnedBytes();

    connect(address, SHARED.withWindowMemory(8192));

    assertThatBytesFlowBothWays();
    assertThat(fabric.provider.tracker().pinnedBytes() - pinned).isEqualTo(2 * 4096);
    assertThat(
            Stream.of(
                    ResourceTracker.Kind.DOMAIN,
                    ResourceTracker.Kind.SHARED_RECEIVE_QUEUE,
                    ResourceTracker.Kind.COMPLETION_QUEUE)
                .map(fabric::open))
        .containsOnly(1);
  }

  @Test
  void theSharedReceiveQueueIsRefilledInBatchesAtItsLowWaterMark() {
    Tap tap = new Tap(fabric.provider);
    connect(listen(SHARED.withProvider(tap.provider)), QUIET);
    int postsAtStart = tap.calls("post");

    for (int i = 0; i < 2600; i++) {
      done(client.send(new byte[1]));
      long endNs = System.nanoTime() + PATIENCE.toNanos();
      while (server.receivedCount.get() <= i) {
        assertThat(System.nanoTime() - endNs)
            .as("the wait for byte %d: %s", i, server.errors)
            .isNegative();
        LockSupport.parkNanos(20_000);
      }
    }

    assertThat(tap.calls("post") - postsAtStart)
        .as("ten refills of 256, 64 to a call")
        .isEqualTo(40);
  }

  @Test
  void connectionsThatAreShortOfThePoolTakeTurns() {
    InetSocketAddress address = listen(QUIET.withWindowMemory(2 << 20));
    Tap tap = new Tap(fabric.provider);
    List<Side> senders = new ArrayList<>();
    List<Side> receivers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      // A bulk lane would take a connection out of the line.
      connect(address, SHARED.withBufferPool(0).withProvider(tap.provider));
      assertThatBytesFlowBothWays();
      server.echo = false;
      senders.add(client);
      receivers.add(server);
    }
    List<Integer> turns = new CopyOnWriteArrayList<>();
    tap.intercept(
        "postSends",
        (arguments, proceed) -> {
          Work first = ((WorkBatch) arguments[0]).get(0);
          if (first.opcode == Opcode.WRITE_WITH_IMMEDIATE && first.immediate > 1000) {
            turns.add(first.remoteKey);
          }
          return proceed.call();
        });
    byte[] bytes = randomBytes(600_000);

    on(loops.next(), () -> senders.stream().map(sender -> sender.send(bytes)).toList());

    receivers.forEach(receiver -> assertThat(receiver.awaitBytes(bytes.length)).isEqualTo(bytes));
    for (int at = 0; at < 45; at += 3) {
      assertThat(turns.subList(at, at + 3)).doesNotHaveDuplicates();
    }
  }

  @Test
  void connectionsAbortedInMidWriteGiveThePoolAndTheReceivesBack() {
    var reaped =
        fabric
            .provider
            .deviceEvents()
            .filter(event -> event.type() == DeviceEvent.Type.LAST_WQE_REACHED)
            .next()
            .toFuture();
    InetSocketAddress address = listen(SHARED);
    connect(address, SHARED);
    List<Side> survivors = List.of(client, server);

    for (int i = 0; i < 8; i++) {
      connect(address, SHARED.withCloseTimeout(Duration.ZERO));
      server.echo = true;
      client.send(new byte[300_000]);
      done(client.channel.close());
    }

    client = survivors.get(0);
    server = survivors.get(1);
    assertThatBytesFlowBothWays();
    assertThat(reaped).succeedsWithin(PATIENCE);
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 2);
  }

  @Tag("full")
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aThousandConnectionsCarryTraffic(boolean shared) {
    RdmaSettings settings =
        QUIET
            .withSharedPool(shared ? 1 << 20 : 0)
            .withWindowMemory(shared ? 16384 : QUIET.windowMemory());
    InetSocketAddress address = listen(settings);
    List<Side> clients = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      connect(address, settings);
      server.echo = true;
      clients.add(client);
    }

    IntStream.range(0, 1000).forEach(i -> clients.get(i).send(randomBytes(i + 1)));

    IntStream.range(0, 1000)
        .forEach(i -> assertThat(clients.get(i).awaitBytes(i + 1)).isEqualTo(randomBytes(i + 1)));
    clients.forEach(each -> each.channel.close());
  }
}
