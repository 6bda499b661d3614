package io.reactorrdma.connection.internal.cards;

import io.reactorrdma.connection.ConnectionSettings;
import io.reactorrdma.internal.Numa;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Card;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Which of this host's cards a connection may use, and which it should prefer. Thread-safe. */
public final class Cards {
  /** The most addresses that an end uses, or takes from a peer. */
  public static final int MOST = 16;

  private Cards() {}

  /**
   * Completes, on the control thread, with the cards that are up and that the settings allow. Those
   * with IPv4 addresses come first.
   */
  public static CompletableFuture<List<Card>> usable(
      VerbsProvider provider, ConnectionSettings settings) {
    return provider.submit(() -> allowed(provider, settings));
  }

  /**
   * As {@link #usable}, in the order for a new connection of the calling loop. The cards on the
   * loop's NUMA node come first, and each call begins with another of them.
   */
  public static CompletableFuture<List<Card>> preferred(
      VerbsProvider provider, ConnectionSettings settings) {
    IntSupplier loopsNode = Numa.nodeOfThisThread();
    return provider.submit(
        () -> {
          List<Card> cards = allowed(provider, settings);
          boolean matters = cards.stream().map(Card::numaNode).distinct().count() > 1;
          int node = matters ? loopsNode.getAsInt() : Numa.NONE;
          return ordered(cards, node, provider.tracker().nextTurn(node));
        });
  }

  private static List<Card> allowed(VerbsProvider provider, ConnectionSettings settings) {
    return provider.cards().stream()
        .filter(card -> CardChoice.allows(settings.cards(), card.device()))
        .limit(MOST)
        .toList();
  }

  /** Devices take turns, and not addresses, of which one device may have several. */
  static List<Card> ordered(List<Card> cards, int node, int turn) {
    List<String> devices = new ArrayList<>();
    for (boolean near : List.of(true, false)) {
      int start = devices.size();
      cards.stream()
          .filter(card -> (card.numaNode() == node) == near)
          .map(Card::device)
          .distinct()
          .forEach(devices::add);
      Collections.rotate(devices.subList(start, devices.size()), -turn);
    }
    return cards.stream()
        .sorted(Comparator.comparingInt(card -> devices.indexOf(card.device())))
        .toList();
  }

  /**
   * Returns the pairs that are worth dialling, the likeliest first. Those within a subnet lead. An
   * address that shares a subnet with none of the other end's may be reached through a router, and
   * is paired with each address like it.
   */
  public static List<Route> routes(List<Card> own, List<InetAddress> peers) {
    List<Route> routes = new ArrayList<>();
    List<Card> lonelyCards = new ArrayList<>();
    List<InetAddress> lonelyPeers = new ArrayList<>(peers);
    for (Card card : own) {
      List<InetAddress> mates = peers.stream().filter(card::sharesSubnetWith).toList();
      mates.forEach(mate -> routes.add(new Route(card, mate)));
      lonelyPeers.removeAll(mates);
      if (mates.isEmpty()) {
        lonelyCards.add(card);
      }
    }
    // Where each card reaches only its own rail, both ends' lists are most likely in one order.
    for (int shift = 0; shift < lonelyPeers.size(); shift++) {
      for (int i = 0; i < lonelyCards.size(); i++) {
        Card card = lonelyCards.get(i);
        InetAddress peer = lonelyPeers.get((i + shift) % lonelyPeers.size());
        if (peer.getAddress().length == card.address().getAddress().length) {
          routes.add(new Route(card, peer));
        }
      }
    }
    return routes;
  }

  /**
   * Control thread: returns the address to dial from, or null to leave that to the routing table,
   * as is right unless the settings rule cards out.
   */
  public static @Nullable InetSocketAddress sourceFor(
      VerbsProvider provider, ConnectionSettings settings, InetAddress peer) {
    if (settings.cards().equals(CardChoice.ALL)) {
      return null;
    }
    return allowed(provider, settings).stream()
        .filter(card -> card.sharesSubnetWith(peer))
        .findFirst()
        .map(card -> new InetSocketAddress(card.address(), 0))
        .orElse(null);
  }

  /** Throws an error, short enough to be a rejection's reason, if the settings rule a card out. */
  public static void requireAllowed(Capabilities device, ConnectionSettings settings)
      throws RdmaException {
    if (isCard(device) && !CardChoice.allows(settings.cards(), device.device())) {
      throw new RdmaException(
          "The address is reached through %s, which the setting cards=%s leaves out"
              .formatted(device.device(), settings.cards()));
    }
  }

  /** Returns false for shared memory. */
  public static boolean isCard(Capabilities device) {
    return device.transport() != Capabilities.Transport.SHARED_MEMORY;
  }
}
