package io.reactorrdma.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.util.ResourceLeakDetector;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.DeviceEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Users do what they like while links are cut, cards are removed, and both return, all as one seed
 * decides. In mode RDMA the first pair of cards is spared, since the connection itself is on it. In
 * mode AUTO none is.
 */
class RailFaultsTest {
  private final ResourceLeakDetector.Level usualLevel = ResourceLeakDetector.getLevel();

  /** The simulation has its own, exact search for leaks. */
  @BeforeEach
  void sampleLeaks() {
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
  }

  @AfterEach
  void restoreLeakDetection() {
    ResourceLeakDetector.setLevel(usualLevel);
  }

  @Test
  void noByteIsLostAndNoChannelFails() {
    Long only = Long.getLong("seed");
    if (only != null) {
      run(only);
    } else {
      runSeeds(Integer.getInteger("seeds", 120));
    }
  }

  /** Each end's unread messages hold the blocks in which it has to stage one that was lost. */
  @Test
  void twoEndsWithSpentPoolsBothSendAgain() {
    assertThat(run(1499)).isTrue();
  }

  @Test
  @Tag("full")
  void noByteIsLostInTenThousandSeeds() {
    runSeeds(10_000);
  }

  private static void runSeeds(int seeds) {
    assertThat(LongStream.range(0, seeds).filter(RailFaultsTest::run).count())
        .as("seeds in which a rail that had carried bytes failed")
        .isGreaterThan(seeds / 5);
  }

  private static boolean run(long seed) {
    try {
      return live(new World(seed));
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %d: %s. Repeat it with -Dtest=RailFaultsTest -Dseed=%1$d"
              .formatted(seed, e.getMessage()),
          e);
    }
  }

  private static boolean live(World world) {
    int cards = world.oneOf(2, 2, 3, 4);
    int poolBlocks = world.oneOf(8, 16, 64, 512);
    Cabling.Layout layout = List.of(Cabling.Layout.values()).get(world.random.nextInt(3));
    Cabling cabling =
        new Cabling(world, layout, cards, world.oneIn(4) ? world.oneOf(2, 3) : cards, poolBlocks);
    world.mostLaneBlocks = 8 * (Math.min(64, poolBlocks / 4) + 4);
    TwoHosts hosts = new TwoHosts(cabling);
    hosts.clientSettings = hosts.clientSettings.withQueueDepth(world.oneOf(4, 8, 128));
    hosts.serverSettings = hosts.serverSettings.withQueueDepth(world.oneOf(4, 8, 128));
    boolean moves = world.oneIn(3);
    hosts.mode = moves ? TransportMode.AUTO : TransportMode.RDMA;
    hosts.listen(true);
    List<Channel> clients = new ArrayList<>();
    List<User> users = new ArrayList<>();
    for (int i = world.oneOf(1, 1, 2); i > 0; i--) {
      User client = new User(world, users, 128, 1500, cabling.blockBytes);
      client.peer = new User(world, users, 128, 1500, cabling.blockBytes);
      client.peer.peer = client;
      client.usesEnd = true;
      client.peer.usesEnd = true;
      client.movesLeft = 0;
      client.peer.movesLeft = 0;
      if (moves) {
        client.greeted = () -> true;
        client.peer.greeted = () -> true;
      }
      clients.add(hosts.connect(client, client.peer).channel());
    }

    int[] faultsLeft = {0};
    boolean[] struckFirstRail = {false};
    world.addThread(
        () -> faultsLeft[0] > 0,
        () -> {
          if (world.oneIn(20)) {
            faultsLeft[0]--;
            makeFault(cabling, moves ? 0 : 1, struckFirstRail);
          }
        });
    for (int round = 0; round < 6; round++) {
      if (moves) {
        clients.forEach(hosts::move);
      }
      users.forEach(user -> user.movesLeft = world.oneOf(0, 12, 30));
      faultsLeft[0] = round == 0 ? 0 : world.oneOf(0, 1, 3);
      hosts.run(500L * world.oneOf(0, 1, 3, 6), 500);
      if (world.oneIn(2)) {
        users.forEach(User::readAll);
      }
    }
    users.forEach(user -> user.movesLeft = 0);
    users.forEach(User::readAll);
    hosts.run(12_000, 500);
    users.forEach(User::checkThatAllHasArrived);
    users.forEach(User::checkThatThereWasNoError);

    boolean tested =
        cabling.client.nics.stream()
            .skip(1)
            .anyMatch(nic -> nic.total(Count.FAILURES) > 0 && nic.total(Count.BYTES_SENT) > 0);
    users.forEach(user -> user.close(false));
    hosts.close();
    users.forEach(User::checkTheEnd);
    hosts.checkForLeaks();
    return tested;
  }

  private static void makeFault(Cabling cabling, int spared, boolean[] struckFirstRail) {
    World world = cabling.world;
    List<Cabling.Nic> nics = (world.oneIn(2) ? cabling.client : cabling.server).nics;
    Cabling.Nic nic = nics.get(spared + world.random.nextInt(nics.size() - spared));
    switch (world.random.nextInt(6)) {
      case 0, 1 -> nic.cut = true;
      case 2 -> nic.remove();
      case 3 -> strikeRail(cabling, struckFirstRail);
      default -> nics.forEach(Cabling.Nic::restore);
    }
  }

  /** The first card's rail fails once at most, since its pauses would soon pass the time limit. */
  private static void strikeRail(Cabling cabling, boolean[] struckFirstRail) {
    List<CabledQueuePair> rails =
        cabling.queuePairs.stream()
            .filter(each -> each.dialsRail && (each.from.index > 0 || !struckFirstRail[0]))
            .toList();
    if (!rails.isEmpty()) {
      CabledQueuePair rail = rails.get(cabling.world.random.nextInt(rails.size()));
      struckFirstRail[0] |= rail.from.index == 0;
      rail.strike(DeviceEvent.Type.QUEUE_PAIR_ERROR);
    }
  }
}
