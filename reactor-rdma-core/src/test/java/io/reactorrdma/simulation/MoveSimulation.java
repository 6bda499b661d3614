package io.reactorrdma.simulation;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.DualServerSocketChannel;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.frames.Greeting;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.ResourceTracker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * The life of one connection in mode AUTO, whose fabric fails again and again, all of it decided by
 * one seed. The socket never fails, so no fault of the fabric's may reach the users.
 */
public final class MoveSimulation {
  /** More than the set-up steps of a leg's two ends, and of its lane's. */
  private static final int SET_UP_STEPS = 48;

  private static final int TICK_MS = 50;
  private static final InetSocketAddress SERVER = new InetSocketAddress(NetUtil.LOCALHOST4, 1);

  /** {@code faults} names each verb that was made to fail, and each fault that met a moved end. */
  record Outcome(long trace, int moves, Set<String> faults, Set<Situation> met) {}

  private final World world;
  private final SimProvider provider;
  private final List<SimLoop> loops = new ArrayList<>();
  private final List<User> users = new ArrayList<>();
  private final Simulation.Buffers buffers;
  private final Set<String> faults = new HashSet<>();

  /** Whether the seed is one of those that are made for a bulk lane. */
  private final boolean large;

  private int moves;

  private MoveSimulation(long seed) {
    large = seed % 2 == 1;
    world = new World(large ? withBlocks(seed) : seed);
    provider = new SimProvider(world);
    buffers = new Simulation.Buffers(new Arena(256, 16, world.oneOf(0, 512, 1 << 16)));
    for (int i = world.oneOf(1, 2, 2); i > 0; i--) {
      loops.add(new SimLoop(world, world.oneIn(2)));
    }
  }

  /** Returns the seed of a world whose device has small blocks, and several of them. */
  private static long withBlocks(long seed) {
    for (long other = seed << 16; ; other++) {
      World trial = new World(other);
      if (new SimProvider(trial).blockBytes <= 256 && trial.mostLaneBlocks > 1) {
        return other;
      }
    }
  }

  /** Runs one seed, and throws an error that names it if any promise is broken. */
  static Outcome run(long seed) {
    try {
      return new MoveSimulation(seed).live();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %d: %s. Repeat it with -Dtest=MoveSimulationTest -Dseed=%1$d"
              .formatted(seed, e.getMessage()),
          e);
    }
  }

  /** Returns the first failure's message, or null. Public, to be called across class loaders. */
  public static String firstFailure(int seeds) {
    try {
      LongStream.range(0, seeds).forEach(MoveSimulation::run);
      return null;
    } catch (AssertionError e) {
      return e.getMessage();
    }
  }

  private Outcome live() {
    Channel server = connect();
    for (int round = world.oneOf(1, 2, 4); round > 0; round--) {
      moveAndBreak();
    }
    provider.failingSetUpStep = 0;
    provider.failingDataStep = 0;
    users.forEach(user -> user.movesLeft = 0);
    users.forEach(User::readAll);
    pass(3000); // The longest pause that users are promised.
    users.forEach(User::checkThatAllHasArrived);

    server.close();
    (world.oneIn(2) ? users : users.subList(0, 1)).forEach(user -> user.close(false));
    world.settle();
    for (int seconds = 0; seconds < 60 && hasTimers(); seconds++) {
      world.advance(1000);
      world.settle();
    }
    users.forEach(User::checkThatThereWasNoError);
    checkThatNothingIsLeft();
    return new Outcome(world.trace(), moves, faults, world.met);
  }

  private RdmaSettings anySettings() {
    RdmaSettings settings =
        Simulation.anySettings(world, provider).withCloseTimeout(Duration.ofMinutes(5));
    if (large) {
      settings = settings.withSlidingWindow(true).withBufferPool(8 << 20);
    }
    return settings.withWindowMemory(Math.min(settings.windowMemory(), 20_000));
  }

  private SimLoop anyLoop() {
    return loops.get(world.random.nextInt(loops.size()));
  }

  private Channel connect() {
    RdmaSettings near = anySettings();
    RdmaSettings far = anySettings();
    int own = near.windowMemory() / 2;
    int theirs = far.windowMemory() / 2;
    int blockBytes = Simulation.laneBytes(provider, near, far);
    User client = new User(world, users, own, Math.min(3 * theirs, 8 * own), blockBytes);
    client.peer = new User(world, users, theirs, Math.min(3 * own, 8 * theirs), blockBytes);
    client.peer.peer = client;
    client.greeted = () -> true;
    client.peer.greeted = () -> world.tcpListener.accepted.get(0).bytesRead() >= Greeting.BYTES;
    users.forEach(user -> user.usesEnd = true);
    users.forEach(user -> user.movesLeft = large ? 0 : user.movesLeft);
    Channel server =
        new ServerBootstrap()
            .group(anyLoop(), anyLoop())
            .channel(DualServerSocketChannel.class)
            .option(RdmaChannelOption.SETTINGS, far)
            .option(RdmaChannelOption.LISTEN_ON_RDMA, false)
            .childOption(ChannelOption.ALLOCATOR, buffers)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel child) {
                    child.pipeline().addLast(client.peer);
                  }
                })
            .bind(SERVER)
            .channel();
    world.settle();
    ChannelFuture connecting =
        new Bootstrap()
            .group(anyLoop())
            .channel(RdmaSocketChannel.class)
            .disableResolver()
            .option(RdmaChannelOption.SETTINGS, near)
            .option(RdmaChannelOption.MODE, TransportMode.AUTO)
            .option(RdmaChannelOption.PEER, PeerKind.THIS_LIBRARY)
            .option(ChannelOption.ALLOCATOR, buffers)
            .option(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .handler(client)
            .connect(SERVER, new InetSocketAddress(NetUtil.LOCALHOST4, 1000));
    world.settle();
    if (!connecting.isSuccess()) {
      throw new AssertionError("the connect failed", connecting.cause());
    }
    return server;
  }

  /** The users go on while the stream moves, and a fault comes at any step of that or after it. */
  private void moveAndBreak() {
    RdmaSocketChannel client = (RdmaSocketChannel) users.get(0).channel;
    client.moveNow().addListener(result -> moves += result.isSuccess() ? 1 : 0);
    int rounds = provider.blockBytes <= 256 ? 4 : 2;
    int faultyRound = world.random.nextInt(rounds + 1);
    for (int round = 0; round < rounds; round++) {
      users.forEach(user -> user.movesLeft = world.oneOf(0, 4, 12, 30));
      if (round == faultyRound) {
        armFault();
      }
      world.settle();
    }
    if (provider.failed != null) {
      faults.add(provider.failed);
    }
    pass(world.oneOf(0, 0, 250, 1500, 3000, world.oneIn(4) ? 11_000 : 0));
  }

  private void armFault() {
    switch (world.random.nextInt(6)) {
      case 0 -> provider.failingSetUpStep = 1 + world.random.nextInt(world.oneOf(24, SET_UP_STEPS));
      case 1 -> provider.failingDataStep = 1 + world.random.nextInt(world.oneOf(12, 100));
      default -> {
        int[] turnsLeft = {1 + world.random.nextInt(world.oneOf(10, 100, 400))};
        world.addThread(
            () -> turnsLeft[0] > 0,
            () -> {
              if (--turnsLeft[0] == 0) {
                breakQueuePairs();
              }
            });
      }
    }
  }

  /** Breaks one queue pair, or all: so one end, both, or only a lane. */
  private void breakQueuePairs() {
    provider.queuePairs.removeIf(each -> each.closed);
    List<SimQueuePair> victims = List.copyOf(provider.queuePairs);
    if (!victims.isEmpty() && world.oneIn(2)) {
      victims = List.of(victims.get(world.random.nextInt(victims.size())));
    }
    String fault = List.of("cut", "error", "removal").get(world.random.nextInt(3));
    for (SimQueuePair victim : victims) {
      faults.add(fault + (victim.canSend ? "" : " during set-up"));
      if (fault.equals("cut")) {
        victim.cut();
      } else {
        victim.breakDown(fault.equals("removal"));
      }
    }
  }

  private void pass(int ms) {
    world.settle();
    for (int passed = 0; passed < ms; passed += TICK_MS) {
      world.advance(TICK_MS);
      world.settle();
    }
  }

  private boolean hasTimers() {
    return provider.control().hasTimers() || loops.stream().anyMatch(SimLoop::hasTimers);
  }

  private void checkThatNothingIsLeft() {
    users.forEach(User::checkTheEnd);
    world.check(!hasTimers(), "a timer outlived its connection");
    world.check(provider.listeners.isEmpty(), "a listener is left");
    world.check(!world.tcpListener.accepted.get(0).isOpen(), "a socket is left");
    ResourceTracker tracker = provider.tracker();
    world.check(tracker.snapshot().isEmpty(), "handles are left: " + tracker.snapshot());
    world.check(tracker.pinnedBytes() == 0, "memory is still counted as pinned");
    world.check(buffers.made.stream().allMatch(each -> each.refCnt() == 0), "a buffer leaked");
    world.throwFinding();
  }
}
