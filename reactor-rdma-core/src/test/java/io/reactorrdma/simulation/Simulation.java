package io.reactorrdma.simulation;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.connection.internal.budget.SendPool;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.ResourceTracker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The life of a server and a few clients, all of it decided by one seed. */
public final class Simulation {
  /** More than the set-up steps of one connection's two ends. */
  private static final int SET_UP_STEPS = 24;

  private static final int LINGER_MS = 150;
  private static final int FIRST_CLIENT_PORT = 1000;
  private static final InetSocketAddress SERVER = new InetSocketAddress(NetUtil.LOCALHOST4, 1);

  /** {@code failedStep} is the verb that was made to fail, or null. */
  record Outcome(long trace, long bytes, String failedStep, Set<Situation> met) {}

  private final World world;
  private final SimProvider provider;
  private final List<SimLoop> loops = new ArrayList<>();
  private final List<User> users = new ArrayList<>();
  private final List<User> clients = new ArrayList<>();
  private final List<ChannelFuture> connects = new ArrayList<>();
  private final Buffers buffers;

  private Simulation(long seed) {
    world = new World(seed);
    provider = new SimProvider(world);
    buffers = new Buffers(new Arena(256, 16, world.oneOf(0, 512, 1 << 16)));
    for (int i = world.oneOf(1, 2, 2, 3); i > 0; i--) {
      loops.add(new SimLoop(world, world.oneIn(2)));
    }
    provider.failingSetUpStep = seed % 8 == 0 ? 1 + (int) (seed / 8 % SET_UP_STEPS) : 0;
    provider.failingDataStep = seed % 8 == 1 ? 1 + world.random.nextInt(world.oneOf(60, 400)) : 0;
  }

  /** Runs one seed, and throws an error that names it if any promise is broken. */
  static Outcome run(long seed) {
    try {
      return new Simulation(seed).live();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %d: %s. Repeat it with -Dtest=SimulationTest -Dseed=%1$d"
              .formatted(seed, e.getMessage()),
          e);
    }
  }

  /** Returns the first failure's message, or null. Public, to be called across class loaders. */
  public static String firstFailure(int seeds) {
    try {
      LongStream.range(0, seeds).forEach(Simulation::run);
      return null;
    } catch (AssertionError e) {
      return e.getMessage();
    }
  }

  private Outcome live() {
    RdmaSettings serverSettings = anySettings();
    ChannelFuture bound = listen(serverSettings);
    world.settle();
    world.check(bound.isSuccess(), "the server did not bind");

    for (int i = world.oneOf(1, 1, 2, 4); i > 0; i--) {
      addClient(serverSettings);
    }
    // Timers fire in the thick of it for some seeds, but never once the users have finished.
    int[] jumpsLeft = {world.oneOf(0, 0, 3, 12)};
    world.addThread(
        () -> jumpsLeft[0] > 0 && users.stream().anyMatch(User::wantsToMove),
        () -> {
          if (world.oneIn(8)) {
            jumpsLeft[0]--;
            world.advance((long) LINGER_MS * world.oneOf(1, 1, 3));
          }
        });
    world.settle();
    if (provider.blockBytes <= 256) {
      useTheLanes();
    }
    users.forEach(user -> user.movesLeft = 0);
    users.forEach(User::readAll);
    world.settle();
    if (provider.failed == null) {
      users.forEach(User::checkThatAllHasArrived);
    }

    closeAll(bound.channel());
    checkThatNothingIsLeft();
    return new Outcome(
        world.trace(), users.stream().mapToLong(User::received).sum(), provider.failed, world.met);
  }

  /** A lane opens while the first large writes are copied, so its users need more moves. */
  private void useTheLanes() {
    if (provider.failed == null && world.oneIn(8)) {
      provider.failingSetUpStep = 1 + world.random.nextInt(world.oneOf(3, SET_UP_STEPS));
    }
    for (int round = 0; round < 3; round++) {
      users.forEach(user -> user.movesLeft = world.oneOf(0, 4, 12));
      world.settle();
      for (int tick = world.oneOf(0, 0, 0, 3); tick > 0; tick--) {
        world.advance(500);
        world.settle();
      }
    }
  }

  private RdmaSettings anySettings() {
    return anySettings(world, provider);
  }

  static RdmaSettings anySettings(World world, SimProvider provider) {
    return RdmaSettings.defaults()
        .withProvider(provider)
        .withWindowMemory(2 * (world.oneIn(50) ? 70_000 : world.oneOf(1, 3, 14, 14, 64, 500)))
        .withQueueDepth(world.oneOf(4, 4, 5, 8, 128))
        .withPinnedBudget(world.oneOf(0, 32 << 20))
        .withSlidingWindow(!world.oneIn(4))
        .withBufferPool(world.oneIn(8) ? 0 : 8 << 20)
        .withSharedPool(world.oneIn(5) ? SendPool.SEGMENT : 0)
        .withSpinTime(Duration.ofNanos(world.oneOf(0, 10_000, 50_000)))
        .withKeepalive(Duration.ofMillis(world.oneOf(0, 200, 2000)))
        .withCloseTimeout(Duration.ofSeconds(20));
  }

  private SimLoop anyLoop() {
    return loops.get(world.random.nextInt(loops.size()));
  }

  private ChannelFuture listen(RdmaSettings settings) {
    return new ServerBootstrap()
        .group(anyLoop(), anyLoop())
        .channel(RdmaServerSocketChannel.class)
        .option(RdmaChannelOption.SETTINGS, settings)
        .childOption(ChannelOption.ALLOCATOR, buffers)
        .childHandler(
            new ChannelInitializer<RdmaSocketChannel>() {
              @Override
              protected void initChannel(RdmaSocketChannel child) {
                int port = child.remoteAddress().getPort();
                child.pipeline().addLast(clients.get(port - FIRST_CLIENT_PORT).peer);
              }
            })
        .bind(SERVER);
  }

  private void addClient(RdmaSettings serverSettings) {
    RdmaSettings settings = anySettings();
    int own = settings.windowMemory() / 2;
    int theirs = serverSettings.windowMemory() / 2;
    // A few windows at most, and few enough pieces that a tiny ring does not take all day.
    User client =
        new User(
            world,
            users,
            own,
            Math.min(3 * theirs, 8 * own),
            laneBytes(provider, settings, serverSettings));
    client.peer =
        new User(
            world,
            users,
            theirs,
            Math.min(3 * own, 8 * theirs),
            laneBytes(provider, settings, serverSettings));
    client.peer.peer = client;
    client.usesEnd = settings.slidingWindow() && serverSettings.slidingWindow();
    client.peer.usesEnd = client.usesEnd;
    InetSocketAddress source =
        new InetSocketAddress(NetUtil.LOCALHOST4, FIRST_CLIENT_PORT + clients.size());
    clients.add(client);
    after(
        world.oneOf(0, 0, 10, 100),
        () -> {
          ChannelFuture connecting =
              new Bootstrap()
                  .group(anyLoop())
                  .channel(RdmaSocketChannel.class)
                  .disableResolver()
                  .option(RdmaChannelOption.SETTINGS, settings)
                  .option(ChannelOption.ALLOCATOR, buffers)
                  .handler(client)
                  .connect(SERVER, source);
          connects.add(connecting);
          if (world.oneIn(8)) {
            after(
                world.random.nextInt(30),
                world.oneIn(2) ? () -> client.cancel(connecting) : () -> client.close(false));
          }
        });
  }

  /** Returns the size of the blocks that the two ends can send, or 0 if they never will. */
  static int laneBytes(SimProvider provider, RdmaSettings one, RdmaSettings other) {
    boolean agreed =
        Stream.of(one, other).allMatch(each -> each.slidingWindow() && each.bufferPool() != 0);
    return agreed && provider.blockBytes <= 256 ? provider.blockBytes : 0;
  }

  private void after(int turns, Runnable action) {
    int[] left = {turns + 1};
    world.addThread(
        () -> left[0] > 0,
        () -> {
          if (--left[0] == 0) {
            action.run();
          }
        });
  }

  /** With no fault, a close may wait for its linger, and for no other timer. */
  private void closeAll(Channel server) {
    server.close();
    (world.oneIn(2) ? users : clients).forEach(user -> user.close(false));
    world.settle();
    world.advance(LINGER_MS);
    world.settle();
    if (provider.failed == null) {
      world.check(users.stream().allMatch(User::isOver), "a close needed a timeout to finish");
      users.forEach(User::checkThatThereWasNoError);
    }
    for (int seconds = 0; seconds < 60 && hasTimers(); seconds++) {
      world.advance(1000);
      world.settle();
    }
  }

  private boolean hasTimers() {
    return provider.control().hasTimers() || loops.stream().anyMatch(SimLoop::hasTimers);
  }

  private void checkThatNothingIsLeft() {
    users.forEach(User::checkTheEnd);
    world.check(connects.stream().allMatch(ChannelFuture::isDone), "a connect had no outcome");
    world.check(!hasTimers(), "a timer outlived its connection");
    ResourceTracker tracker = provider.tracker();
    world.check(tracker.snapshot().isEmpty(), "handles are left: " + tracker.snapshot());
    world.check(tracker.pinnedBytes() == 0, "memory is still counted as pinned");
    world.check(buffers.made.stream().allMatch(each -> each.refCnt() == 0), "a buffer leaked");
    world.throwFinding();
  }

  /** Keeps every buffer, which costs far less than Netty's search for leaks. */
  static final class Buffers extends AbstractByteBufAllocator {
    final List<ByteBuf> made = new ArrayList<>();
    private final PoolAllocator pool;

    Buffers(Arena arena) {
      pool = new PoolAllocator(arena, 1, UnpooledByteBufAllocator.DEFAULT);
    }

    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
      ByteBuf buffer = new UnpooledHeapByteBuf(this, initialCapacity, maxCapacity);
      made.add(buffer);
      return buffer;
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
      ByteBuf buffer = initialCapacity == 0 ? null : pool.tryAllocate(initialCapacity);
      if (buffer == null) {
        return newHeapBuffer(initialCapacity, maxCapacity);
      }
      made.add(buffer);
      return buffer;
    }

    @Override
    public boolean isDirectBufferPooled() {
      return false;
    }
  }
}
