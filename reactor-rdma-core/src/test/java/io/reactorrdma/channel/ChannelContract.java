package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.testing.Child;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Work;
import io.reactorrdma.verbs.internal.WorkBatch;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What two of our channels do together, on any provider. */
abstract class ChannelContract extends ChannelFixture {
  ChannelContract(Fabric fabric) {
    super(fabric);
  }

  @Test
  void sizesAroundEveryBoundaryComeBackWholeWithNoTimersHelp() {
    connect(QUIET);
    server.echo = true;
    ByteArrayOutputStream sent = new ByteArrayOutputStream();

    for (int boundary : new int[] {2, 188, 2048, 16384, 65536, 131072, 3 * 131072}) {
      for (int size = boundary - 1; size <= boundary + 1; size++) {
        sent.writeBytes(randomBytes(size));
        client.send(randomBytes(size));
        assertThat(client.awaitBytes(sent.size())).isEqualTo(sent.toByteArray());
      }
    }
    assertThat(((RdmaSocketChannel) client.channel).provider()).isSameAs(fabric.provider);
    assertThat(((RdmaSocketChannel) server.channel).provider()).isSameAs(fabric.provider);
  }

  @ParameterizedTest
  @CsvSource({
    "2,2,4,spinning",
    "28,1000,4,epoll",
    "1000,28,5,nio",
    "200,200,128,sleeping",
    "28,200,4,shared"
  })
  void tinyWindowsAndQueuesCarryBothDirectionsAtOnce(
      int clientMemory, int serverMemory, int depth, String loop) {
    IoHandlerFactory handler =
        switch (loop) {
          case "epoll" -> EpollIoHandler.newFactory();
          case "nio" -> NioIoHandler.newFactory();
          default -> RdmaIoHandler.newFactory();
        };
    loops = new MultiThreadIoEventLoopGroup(2, handler);
    fabric.closeLater(() -> loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync());
    RdmaSettings settings =
        QUIET.withQueueDepth(depth).withSharedPool(loop.equals("shared") ? SendPool.SEGMENT : 0);
    settings = loop.equals("sleeping") ? settings.withSpinTime(Duration.ZERO) : settings;
    connect(
        listen(settings.withWindowMemory(serverMemory)), settings.withWindowMemory(clientMemory));
    byte[] bytes = randomBytes(Math.min(clientMemory, serverMemory) * 150);

    for (int at = 0; at < bytes.length; at += 10) {
      client.send(Arrays.copyOfRange(bytes, at, at + 10));
      server.send(Arrays.copyOfRange(bytes, at, at + 10));
    }

    assertThat(server.awaitBytes(bytes.length)).isEqualTo(bytes);
    assertThat(client.awaitBytes(bytes.length)).isEqualTo(bytes);
  }

  @Test
  void aReaderWithNoDemandHoldsTheWriterBackAndIsNotTakenForDead() {
    RdmaSettings watchful =
        QUIET.withKeepalive(Duration.ofMillis(20)).withDeadPeerTimeout(Duration.ofSeconds(2));
    connect(watchful);
    Side stalled = server;
    Side writer = client;
    on(stalled.channel.eventLoop(), () -> stalled.channel.config().setAutoRead(false));
    // More than the window and the first credit of a bulk lane together.
    byte[] bytes = randomBytes(1536 * 1024);

    ChannelFuture written = writer.send(bytes);

    await()
        .atMost(PATIENCE)
        .during(Duration.ofMillis(2500))
        .until(
            () ->
                !writer.channel.isWritable()
                    && !written.isDone()
                    && stalled.receivedCount.get() == 0);
    connect(QUIET);
    assertThatBytesFlowBothWays();

    stalled.channel.config().setAutoRead(true);
    assertThat(stalled.awaitBytes(bytes.length)).isEqualTo(bytes);
    assertThat(done(written).isWritable()).isTrue();
  }

  @Test
  void moreSmallWritesThanThereAreReceivesAllReachAReaderWithNoDemand() {
    connect(QUIET);
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));

    for (int i = 0; i < 1500; i++) {
      done(client.send(new byte[] {(byte) i}));
    }
    done(client.channel.close());

    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(1500)).hasSize(1500).endsWith((byte) 1499);
  }

  @Test
  void aCloseSendsAllThatWasFlushedBeforeThePeerSeesTheEnd() {
    connect(QUIET);
    byte[] bytes = randomBytes(1_000_000);

    ChannelFuture written = client.send(bytes);
    client.channel.close();

    server.awaitClosedInOrder();
    assertThat(server.awaitBytes(0)).isEqualTo(bytes);
    done(written);
    client.awaitClosedInOrder();
    assertThat(client.send(bytes).awaitUninterruptibly().cause())
        .isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void twoChannelsThatCloseWithWritesBlockedDoNotWaitForEachOther() {
    connect(QUIET.withCloseTimeout(Duration.ofDays(1)));
    for (Side side : List.of(client, server)) {
      on(side.channel.eventLoop(), () -> side.channel.config().setAutoRead(false));
    }

    for (Side side : List.of(client, server)) {
      side.send(new byte[500_000]);
      side.channel.close();
    }

    client.awaitClosedInOrder();
    server.awaitClosedInOrder();
  }

  @Test
  void aCloseThatThePeerHoldsUpFailsTheUnsentWritesAtItsTimeout() {
    connect(QUIET.withCloseTimeout(Duration.ofMillis(200)));
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    ChannelFuture written = client.send(new byte[2 << 20]);

    done(client.channel.close());

    assertThat(written.awaitUninterruptibly().cause()).hasMessageContaining("closeTimeout");
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void oneFlushOfManyBuffersIsOneWriteInOnePost() {
    Tap tap = new Tap(fabric.provider);
    connect(listen(QUIET), QUIET.withProvider(tap.provider));
    assertThatBytesFlowBothWays();
    List<String> posts = new CopyOnWriteArrayList<>();
    tap.intercept(
        "postSends",
        (arguments, proceed) -> {
          Work first = ((WorkBatch) arguments[0]).get(0);
          if (first.opcode.usesReceive()) {
            posts.add(first.opcode + " " + first.immediate + " " + first.signalled);
          }
          return proceed.call();
        });

    for (int i = 0; i < 100; i++) {
      client.channel.write(
          i % 2 == 0 ? Unpooled.buffer().writeLong(i) : Unpooled.directBuffer().writeLong(i));
    }
    client.channel.flush();

    client.awaitBytes(803);
    assertThat(posts).containsExactly("WRITE_WITH_IMMEDIATE 800 false");
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void receivesAreRepostedInBatchesAndFewSendsAreSignalled() {
    Tap tap = new Tap(fabric.provider);
    AtomicInteger signalled = new AtomicInteger();
    tap.intercept(
        "postSends",
        (arguments, proceed) -> {
          Work first = ((WorkBatch) arguments[0]).get(0);
          signalled.addAndGet(first.signalled && first.opcode.usesReceive() ? 1 : 0);
          return proceed.call();
        });
    connect(listen(QUIET), QUIET.withProvider(tap.provider));
    int postsAtStart = tap.calls("postReceives");
    server.echo = true;

    for (int i = 1; i <= 320; i++) {
      client.send(new byte[1]);
      client.awaitBytes(i);
    }

    int batch = fabric.provider == RdmaProvider.shm() ? 15 : 64;
    assertThat(tap.calls("postReceives") - postsAtStart).isEqualTo(320 / batch);
    assertThat(signalled.get()).isBetween(0, 320 / 16);
  }

  @Test
  void aLoopSpinsAfterWorkAndThenSleeps() {
    Tap tap = new Tap(fabric.provider);
    loops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    fabric.closeLater(() -> loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync());
    connect(listen(QUIET), QUIET.withProvider(tap.provider).withSpinTime(Duration.ofMillis(300)));

    assertThatBytesFlowBothWays();

    await().atMost(PATIENCE).until(() -> tap.calls("arm") > 0 && tap.calls("poll") > 200);
    AtomicInteger lastPolls = new AtomicInteger();
    await().atMost(PATIENCE).until(() -> lastPolls.getAndSet(tap.calls("poll")) == lastPolls.get());
  }

  @Test
  void aLoopThatAlwaysHasCompletionsStillRunsItsTimers() {
    loops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    fabric.closeLater(() -> loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync());
    connect(QUIET);
    server.echo = true;
    client.echo = true;
    client.send(new byte[] {1});

    Future<?> timer = loops.schedule(() -> client.echo = false, 20, TimeUnit.MILLISECONDS);

    assertThat(timer).succeedsWithin(PATIENCE);
    assertThat(client.awaitBytes(1)).containsExactly(1);
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void settingsReachTheQueuePair() {
    Tap tap = new Tap(fabric.provider);
    int vector = fabric.capabilities().completionVectors() - 1;
    List<Object> vectors = new CopyOnWriteArrayList<>();
    tap.intercept(
        "createCompletionQueue",
        (arguments, proceed) -> {
          vectors.add(arguments[2]);
          return proceed.call();
        });

    connect(
        listen(QUIET),
        QUIET
            .withProvider(tap.provider)
            .withQueueDepth(300)
            .withRetryCount(5)
            .withRnrRetryCount(4)
            .withDscp(26)
            .withAckTimeout(Duration.ofSeconds(2))
            .withCompletionVector(vector));

    QueuePairSpec actual = on(fabric.provider.control(), tap.seen(QueuePair.class).get(0)::query);
    assertThat(actual.sendDepth()).isGreaterThanOrEqualTo(300);
    assertThat(actual.receiveDepth()).isGreaterThanOrEqualTo(1024);
    assertThat(
            List.of(
                actual.retryCount(),
                actual.rnrRetryCount(),
                actual.trafficClass(),
                actual.ackTimeoutCode()))
        .containsExactly(5, 4, 104, 19);
    assertThat(vectors).containsExactly(vector);
  }

  @Test
  void aWildcardListensOnEveryProviderThereIs() {
    RdmaServerSocketChannel listener = listen(new InetSocketAddress("::", 0), QUIET);
    int port = listener.localAddress().getPort();

    assertThat(listener.providers())
        .isEqualTo(
            Stream.of(RdmaProvider.shm(), RdmaProvider.disni())
                .filter(RdmaProvider::isAvailable)
                .toList());
    for (var address :
        List.of(fabric.address(port), fabric.ipv6Address(port), Fabric.shm().address(port))) {
      connect(address, QUIET);
      assertThatBytesFlowBothWays();
      assertThat(server.channel.localAddress()).isEqualTo(address);
    }
  }

  @Test
  void aPortIsRefusedWhileInUseAndFreeOnceClosed() {
    RdmaServerSocketChannel first = listen(fabric.address(0), QUIET);
    InetSocketAddress address = first.localAddress();
    assertThatThrownBy(() -> listen(address, QUIET)).isInstanceOf(BindException.class);

    done(first.close());

    assertThatThrownBy(() -> connect(address, QUIET)).hasMessageContaining("Connection refused");
    connect(listen(address, QUIET).localAddress(), QUIET);
    assertThatBytesFlowBothWays();
  }

  @Test
  void aServerThatIsNotReadingLeavesTheClientToTimeOutOrWait() {
    RdmaServerSocketChannel listener = listen(fabric.address(0), QUIET);
    on(listener.eventLoop(), () -> listener.config().setAutoRead(false));
    RdmaSettings hasty = QUIET.withConnectTimeout(Duration.ofMillis(300));
    assertThatThrownBy(() -> connect(listener.localAddress(), hasty))
        .isInstanceOf(ConnectTimeoutException.class);
    client = new Side();
    ChannelFuture patient = dial(listener.localAddress(), QUIET, client);

    listener.config().setAutoRead(true);

    done(patient);
    server = take(accepted);
    assertThatBytesFlowBothWays();
  }

  @Test
  void aServerThatCannotAllocateTellsTheClientWhy() {
    InetSocketAddress address =
        listen(QUIET.withProvider(new Tap(fabric.provider).fail("allocate").provider));

    assertThatThrownBy(() -> connect(address, QUIET))
        .hasMessageEndingWith("injected failure of allocate");
  }

  @ParameterizedTest
  @ValueSource(strings = {"postSends", "poll"})
  void aDeviceThatFailsInUseEndsTheChannelWithItsError(String verb) {
    Tap tap = new Tap(fabric.provider);
    connect(listen(QUIET), QUIET.withProvider(tap.provider));
    assertThatBytesFlowBothWays();

    tap.fail(verb);
    client.send(new byte[1]);

    assertThat(client.awaitFailure()).hasMessage("injected failure of " + verb);
    assertThat(server.inactive).succeedsWithin(PATIENCE);
  }

  @Test
  void withLingerZeroACloseDoesNotWaitForAStalledPeer() {
    connect(QUIET.withCloseTimeout(Duration.ofDays(1)));
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    ChannelFuture written = client.send(new byte[2 << 20]);

    client.channel.config().setOption(ChannelOption.SO_LINGER, 0);
    done(client.channel.close());

    assertThat(written.awaitUninterruptibly().cause()).isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void aGreetingWrittenAsAChannelIsAcceptedArrives() {
    greeting = new byte[] {4, 2};

    connect(QUIET);

    assertThat(client.awaitBytes(2)).containsExactly(4, 2);
  }

  @Test
  void aFileThatHasNothingToGiveYetLetsTheLoopGoOn(@TempDir Path folder) throws IOException {
    connect(QUIET);
    AtomicBoolean ready = new AtomicBoolean();
    File file = Files.write(folder.resolve("file"), randomBytes(10)).toFile();
    try (var open = new java.io.FileInputStream(file)) {
      client.channel.writeAndFlush(
          new DefaultFileRegion(open.getChannel(), 0, 10) {
            @Override
            public long transferTo(WritableByteChannel target, long position) throws IOException {
              if (ready.get()) {
                return super.transferTo(target, position);
              }
              client.channel.eventLoop().execute(() -> ready.set(true));
              return 0;
            }
          });

      assertThat(server.awaitBytes(10)).isEqualTo(randomBytes(10));
    }
  }

  @Test
  void thereIsNoHalfClose() {
    connect(QUIET);

    assertThat(((SocketChannel) client.channel).shutdownOutput().awaitUninterruptibly().cause())
        .hasMessageContaining("no half-close");
    assertThatBytesFlowBothWays();
  }

  @Test
  void startingChildProcessesDisturbsNoConnection() throws Exception {
    connect(QUIET);
    server.echo = true;
    byte[] bytes = randomBytes(400_000);
    ByteArrayOutputStream sent = new ByteArrayOutputStream();

    for (int i = 0; i < 3; i++) {
      client.send(bytes);
      sent.writeBytes(bytes);
      try (Child child = Child.start("ls", "-l", "/proc/self/fd")) {
        assertThat(child.awaitSuccess()).doesNotContain("infiniband", "socket:");
      }
    }

    assertThat(client.awaitBytes(sent.size())).isEqualTo(sent.toByteArray());
  }
}
