package io.reactorrdma.simulation;

import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.fixtures.Devices;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import reactor.core.publisher.Flux;

/** A device and a fabric in memory, stricter than any real one, whose verbs can be made to fail. */
final class SimProvider implements VerbsProvider, Device {
  final World world;
  final Map<Integer, BiConsumer<CmId, CmEvent>> listeners = new HashMap<>();
  final Map<Integer, SimDomain.Memory> regions = new HashMap<>();

  /** The lowest free number is taken, so a new queue pair soon has an old one's. */
  final BitSet queuePairNumbers = new BitSet();

  final List<SimQueuePair> queuePairs = new ArrayList<>();

  /** The verb, counted from 1, that fails: among those of set-up, and among those of the loops. */
  int failingSetUpStep;

  int failingDataStep;

  /** The name of the verb that has failed, or null. */
  String failed;

  /** A third of the seeds have writes that are large enough for a bulk lane. */
  final int blockBytes;

  /** It makes the buffer pool hold from no block to plenty. */
  private final long freeBytes;

  /** The port that the next connection gets if it names none. */
  int nextPort = 30_000;

  private final Capabilities capabilities;
  private final SimLoop control;
  private final ResourceTracker tracker = new ResourceTracker();

  SimProvider(World world) {
    this.world = world;
    this.capabilities =
        switch (world.oneOf(0, 0, 1, 2)) {
          case 0 -> Devices.SOFTWARE;
          case 1 -> Devices.CARD;
          default -> Devices.bareIwarp(world.oneOf(4, 5, 8, 32));
        };
    this.control = new SimLoop(world, false);
    this.blockBytes = world.oneIn(3) ? world.oneOf(32, 64, 256) : 1 << 20;
    this.freeBytes = blockBytes > 256 ? 0 : 8L * blockBytes * world.oneOf(0, 4, 8, 64, 512);
    // The pool takes a quarter of what is free, half of that is blocks, and a lane has a quarter.
    world.mostLaneBlocks = (int) Math.min(64, Math.max(1, freeBytes / blockBytes / 32));
  }

  /** Returns whether this is the step that is to fail. */
  boolean fails(String step) {
    boolean now = --failingSetUpStep == 0;
    failed = now ? step : failed;
    return now;
  }

  void setUpStep(String step) throws IOException {
    if (fails(step)) {
      throw new RdmaException("injected failure of " + step);
    }
  }

  void dataStep(String step) throws IOException {
    if (--failingDataStep == 0) {
      failed = step;
      throw new RdmaException("injected failure of " + step);
    }
  }

  @Override
  public SimLoop control() {
    return control;
  }

  @Override
  public ResourceTracker tracker() {
    return tracker;
  }

  @Override
  public CmId newId() throws IOException {
    setUpStep("newId");
    return new SimId(this);
  }

  @Override
  public CmListener listen(
      InetSocketAddress wanted, int backlog, int trafficClass, BiConsumer<CmId, CmEvent> handler) {
    InetSocketAddress address =
        wanted.getPort() == 0 ? new InetSocketAddress(wanted.getAddress(), nextPort++) : wanted;
    listeners.put(address.getPort(), handler);
    return new CmListener() {
      @Override
      public InetSocketAddress localAddress() {
        return address;
      }

      @Override
      public void close() {
        listeners.remove(address.getPort());
      }
    };
  }

  @Override
  public List<Card> cards() {
    return List.of(new Card(capabilities.device(), NetUtil.LOCALHOST4, 8, 0));
  }

  @Override
  public int blockBytes() {
    return blockBytes;
  }

  @Override
  public long freeBytes() {
    return freeBytes;
  }

  @Override
  public Capabilities capabilities() {
    return capabilities;
  }

  @Override
  public ProtectionDomain allocateDomain() throws IOException {
    setUpStep("allocateDomain");
    return new SimDomain(this);
  }

  @Override
  public CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector)
      throws IOException {
    setUpStep("createCompletionQueue");
    return new SimCompletionQueue(this, (SimLoop) loop, entries);
  }

  @Override
  public String name() {
    return "simulated";
  }

  @Override
  public Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public Flux<DeviceEvent> deviceEvents() {
    return Flux.never();
  }
}
