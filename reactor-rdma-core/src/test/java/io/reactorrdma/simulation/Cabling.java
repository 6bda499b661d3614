package io.reactorrdma.simulation;

import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.DeviceEvent;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.CmListener;
import io.reactorrdma.verbs.internal.CompletionQueue;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.ProtectionDomain;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;

/** Two simulated hosts with several cards each, whose links can be slow, cut and restored. */
final class Cabling {
  /** Which cards reach each other, and whether their addresses show it. */
  enum Layout {
    SUBNET_FOR_EACH_RAIL,
    ONE_SUBNET,
    /** Each card reaches only its own rail, and the server lists its cards backwards. */
    ROUTED_RAILS
  }

  final World world;
  final SimProvider fabric;
  final Host client;
  final Host server;
  final int blockBytes;
  final List<CabledQueuePair> queuePairs = new ArrayList<>();
  private final Layout layout;
  private final int poolBlocks;

  Cabling(World world, Layout layout, int clientCards, int serverCards, int poolBlocks) {
    this.world = world;
    this.fabric = new SimProvider(world);
    this.layout = layout;
    this.poolBlocks = poolBlocks;
    this.blockBytes = 256;
    this.client = new Host("client", 1, clientCards);
    this.server = new Host("server", 2, serverCards);
  }

  Nic nicAt(InetAddress address) {
    return Stream.concat(client.nics.stream(), server.nics.stream())
        .filter(nic -> nic.card.address().equals(address))
        .findFirst()
        .orElseThrow();
  }

  boolean reaches(Nic from, Nic to) {
    return from.isUp() && to.isUp() && (layout == Layout.ONE_SUBNET || from.index == to.index);
  }

  /** A card, and the cable that leaves it. */
  final class Nic {
    final int index;
    final Card card;

    /** Null while it is removed. One that returns is another object, as it is on a real host. */
    Device device;

    boolean cut;
    long nsPerBlock;
    long freeAtNs;

    Nic(String host, int number, int index) {
      String address =
          layout == Layout.ONE_SUBNET
              ? "10.0.0." + (100 * number + index)
              : "10.0." + index + "." + number;
      this.index = index;
      this.card =
          new Card(
              host + index,
              NetUtil.createInetAddressFromIpAddressString(address),
              layout == Layout.ROUTED_RAILS ? 32 : 24,
              -1);
      restore();
    }

    boolean isUp() {
      return !cut && device != null;
    }

    void restore() {
      cut = false;
      device = device != null ? device : new NamedDevice(card.device());
    }

    void remove() {
      device = null;
      queuePairs.stream()
          .filter(each -> each.from == this)
          .forEach(each -> each.strike(DeviceEvent.Type.DEVICE_REMOVED));
    }

    long total(Count count) {
      return fabric.tracker().counters().ofCard(card.device()).total(count);
    }
  }

  private final class NamedDevice implements Device {
    private final Capabilities capabilities;

    NamedDevice(String name) {
      Capabilities like = fabric.capabilities();
      capabilities =
          new Capabilities(
              name,
              like.transport(),
              like.features(),
              like.maxInline(),
              world.oneOf(1, 3),
              like.maxReadScatterGather(),
              like.maxDepth(),
              like.maxCompletions(),
              like.maxDomains(),
              like.completionVectors(),
              like.pinsQueues());
    }

    @Override
    public Capabilities capabilities() {
      return capabilities;
    }

    @Override
    public int blockBytes() {
      return blockBytes;
    }

    @Override
    public ProtectionDomain allocateDomain() throws IOException {
      return fabric.allocateDomain();
    }

    @Override
    public CompletionQueue createCompletionQueue(EventLoop loop, int entries, int vector)
        throws IOException {
      return fabric.createCompletionQueue(loop, entries, vector);
    }
  }

  /** The provider of one host. */
  final class Host implements VerbsProvider {
    final List<Nic> nics;

    Host(String name, int number, int cards) {
      nics = IntStream.range(0, cards).mapToObj(index -> new Nic(name, number, index)).toList();
    }

    @Override
    public List<Card> cards() {
      List<Card> cards = new ArrayList<>();
      boolean backwards = layout == Layout.ROUTED_RAILS && this == server;
      nics.stream()
          .filter(nic -> nic.device != null)
          .forEach(nic -> cards.add(backwards ? 0 : cards.size(), nic.card));
      return cards;
    }

    /** The pool takes a quarter of this, and half of that is blocks. */
    @Override
    public long freeBytes() {
      return 8L * blockBytes * poolBlocks;
    }

    @Override
    public EventLoop control() {
      return fabric.control();
    }

    @Override
    public ResourceTracker tracker() {
      return fabric.tracker();
    }

    @Override
    public CmId newId() throws IOException {
      return new CabledId(Cabling.this, fabric.newId());
    }

    @Override
    public CmListener listen(
        InetSocketAddress address,
        int backlog,
        int trafficClass,
        BiConsumer<CmId, CmEvent> handler) {
      return fabric.listen(
          address,
          backlog,
          trafficClass,
          (id, event) -> handler.accept(new CabledId(Cabling.this, id), event));
    }

    @Override
    public String name() {
      return "cabled";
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
}
