package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.internal.Numa;
import io.reactorrdma.verbs.internal.Card;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the addresses of the devices whose links are up. It binds an identifier to each of the
 * host's addresses, since the kernel then names the device, whatever bonds, VLANs and namespaces
 * lie between the two. Owned by the control thread.
 */
final class CardList {
  private static final Logger log = LoggerFactory.getLogger(CardList.class);
  private static final long FRESH_NS = TimeUnit.SECONDS.toNanos(1);

  /** An interface can have thousands, as one that holds a cluster's service addresses does. */
  private static final int MOST_ADDRESSES = 8;

  private final DisniProvider provider;
  private @Nullable List<Card> known;
  private long knownSinceNs;

  CardList(DisniProvider provider) {
    this.provider = provider;
  }

  List<Card> get() {
    if (known == null || System.nanoTime() - knownSinceNs > FRESH_NS) {
      known = provider.isAvailable() ? find() : List.of();
      knownSinceNs = System.nanoTime();
    }
    return known;
  }

  private List<Card> find() {
    List<Card> found = new ArrayList<>();
    try {
      for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        addCardsOf(each, found);
      }
    } catch (IOException e) {
      log.debug("Cannot list the network interfaces", e);
    }
    found.sort(
        Comparator.comparing((Card card) -> !(card.address() instanceof Inet4Address))
            .thenComparing(Card::device));
    return List.copyOf(found);
  }

  private void addCardsOf(NetworkInterface network, List<Card> found) {
    List<InterfaceAddress> addresses =
        network.getInterfaceAddresses().stream()
            .filter(each -> !each.getAddress().isLinkLocalAddress())
            .filter(each -> !each.getAddress().isLoopbackAddress())
            .limit(MOST_ADDRESSES)
            .toList();
    for (InterfaceAddress each : addresses) {
      try {
        if (network.isUp()) {
          // Without the scope that Java gives every IPv6 address of an interface.
          InetAddress address = InetAddress.getByAddress(each.getAddress().getAddress());
          String device = deviceAt(address);
          found.add(
              new Card(device, address, each.getNetworkPrefixLength(), Numa.nodeOfDevice(device)));
        }
      } catch (IOException noDevice) {
        log.trace("No RDMA device is at {}", each, noDevice);
      }
    }
  }

  private String deviceAt(InetAddress address) throws IOException {
    DisniId id = provider.newId();
    try {
      id.bind(new InetSocketAddress(address, 0));
      return id.device().capabilities().device();
    } finally {
      id.close();
    }
  }
}
