package io.reactorrdma.simulation;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.reactorrdma.channel.DualServerSocketChannel;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.RdmaServerSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.connection.internal.pool.Arena;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.internal.counters.ResourceTracker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A server and its clients on a {@link Cabling}. They connect through the first pair of cards. */
final class TwoHosts {
  final World world;
  final Cabling cabling;
  RdmaSettings serverSettings;
  RdmaSettings clientSettings;
  TransportMode mode = TransportMode.RDMA;

  private final List<SimLoop> loops = new ArrayList<>();
  private final List<Channel> channels = new ArrayList<>();
  private final Simulation.Buffers buffers = new Simulation.Buffers(new Arena(2048, 16, 1 << 16));
  private ChannelHandler nextAccepted;

  TwoHosts(Cabling cabling) {
    this.cabling = cabling;
    this.world = cabling.world;
    RdmaSettings settings =
        RdmaSettings.defaults()
            .withWindowMemory(256)
            .withSpinTime(Duration.ZERO)
            .withCloseTimeout(Duration.ofSeconds(20));
    serverSettings = settings.withProvider(cabling.server);
    clientSettings = settings.withProvider(cabling.client);
    for (int i = 0; i < 2; i++) {
      loops.add(new SimLoop(world, false));
    }
  }

  void listen(boolean onEveryCard) {
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loops.get(0), loops.get(0))
            .channel(
                mode == TransportMode.AUTO
                    ? DualServerSocketChannel.class
                    : RdmaServerSocketChannel.class)
            .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .option(RdmaChannelOption.SETTINGS, serverSettings)
            .childOption(ChannelOption.ALLOCATOR, buffers)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel child) {
                    channels.add(child);
                    child.pipeline().addLast(nextAccepted);
                  }
                })
            .bind(onEveryCard ? new InetSocketAddress(1) : serverAddress());
    channels.add(bound.channel());
    world.settle();
  }

  private InetSocketAddress serverAddress() {
    return new InetSocketAddress(cabling.server.nics.get(0).card.address(), 1);
  }

  ChannelFuture connect(ChannelHandler atClient, ChannelHandler atServer) {
    nextAccepted = atServer;
    InetSocketAddress source =
        new InetSocketAddress(cabling.client.nics.get(0).card.address(), 1000 + channels.size());
    ChannelFuture connecting =
        new Bootstrap()
            .group(loops.get(1))
            .channel(RdmaSocketChannel.class)
            .disableResolver()
            .option(RdmaChannelOption.SETTINGS, clientSettings)
            .option(ChannelOption.ALLOCATOR, buffers)
            .option(RdmaChannelOption.MODE, mode)
            .option(RdmaChannelOption.PEER, PeerKind.THIS_LIBRARY)
            .option(ChannelOption.ALLOW_HALF_CLOSURE, true)
            .handler(atClient)
            .connect(serverAddress(), mode == TransportMode.AUTO ? source : null);
    channels.add(connecting.channel());
    world.settle();
    return connecting;
  }

  /** Has a connection in mode AUTO leave TCP. */
  void move(Channel client) {
    ((RdmaSocketChannel) client).moveNow();
    world.settle();
  }

  /** Lets time pass, in steps. */
  void run(long ms, long stepMs) {
    world.settle();
    for (long passed = 0; passed < ms; passed += stepMs) {
      world.advance(stepMs);
      world.settle();
    }
  }

  int open(ResourceTracker.Kind kind) {
    return cabling.fabric.tracker().snapshot().getOrDefault(kind, 0);
  }

  /** Closes everything, and checks that nothing is left. */
  void close() {
    channels.forEach(Channel::close);
    for (int ticks = 0; ticks < 120 && (ticks == 0 || hasTimers()); ticks++) {
      run(500, 500);
    }
    ResourceTracker tracker = cabling.fabric.tracker();
    world.check(!hasTimers(), "a timer outlived its connection");
    world.check(tracker.snapshot().isEmpty(), "handles are left: " + tracker.snapshot());
    world.check(tracker.pinnedBytes() == 0, "memory is still counted as pinned");
    world.throwFinding();
  }

  void checkForLeaks() {
    world.check(buffers.made.stream().allMatch(each -> each.refCnt() == 0), "a buffer leaked");
    world.throwFinding();
  }

  private boolean hasTimers() {
    return cabling.fabric.control().hasTimers() || loops.stream().anyMatch(SimLoop::hasTimers);
  }
}
