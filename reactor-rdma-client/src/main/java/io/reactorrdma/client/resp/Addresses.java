package io.reactorrdma.client.resp;

import io.netty.channel.Channel;
import io.reactorrdma.internal.LibrarySchedulers;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** The names of a server's instances, and the way to reach each. Thread-safe. */
final class Addresses {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);

  /** Stands for the address that the transport or the connector chooses. */
  static final SocketAddress OWN =
      new SocketAddress() {
        private static final long serialVersionUID = 1L;

        @Override
        public String toString() {
          return "the server";
        }
      };

  private final List<InetSocketAddress> names;
  private final Function<SocketAddress, Mono<? extends Connection>> connector;

  /** Whether a connection's remote address is the server's, and the connector can dial it. */
  private final boolean direct;

  /** What each name last stood for, which still counts while its lookup fails. */
  private final Map<InetSocketAddress, List<InetAddress>> known = new ConcurrentHashMap<>();

  private volatile boolean reached;

  Addresses(
      List<InetSocketAddress> names,
      Function<SocketAddress, Mono<? extends Connection>> connector,
      boolean direct) {
    this.names = names;
    this.connector = connector;
    this.direct = direct;
  }

  /** Tells whether the list of instances can change. */
  boolean hasNames() {
    return !names.isEmpty();
  }

  Mono<? extends Connection> connect(SocketAddress address) {
    return Mono.defer(() -> connector.apply(address));
  }

  /** Returns the instance that a dial led to. The transport's own name may stand for several. */
  SocketAddress reachedBy(Channel channel, SocketAddress dialled) {
    return dialled.equals(OWN) && direct && channel.remoteAddress() instanceof InetSocketAddress at
        ? at
        : dialled;
  }

  void onReached() {
    reached = true;
  }

  /** Tells whether any instance has ever answered this client. */
  boolean wasReached() {
    return reached;
  }

  /** Looks up every address of every name, on another thread if there are names. */
  Mono<List<SocketAddress>> resolve() {
    return hasNames()
        ? Mono.fromCallable(this::lookUp).subscribeOn(LibrarySchedulers.BLOCKING)
        : Mono.just(List.of(OWN));
  }

  private List<SocketAddress> lookUp() throws UnknownHostException {
    Set<SocketAddress> found = new LinkedHashSet<>();
    List<UnknownHostException> failures = new ArrayList<>();
    for (InetSocketAddress name : names) {
      try {
        known.put(name, List.of(InetAddress.getAllByName(name.getHostString())));
      } catch (UnknownHostException e) {
        failures.add(e);
        if (known.putIfAbsent(name, List.of()) == null) {
          log.warn("Cannot look up {}; check the client's addresses", e.getMessage());
        }
      }
      known
          .getOrDefault(name, List.of())
          .forEach(address -> found.add(new InetSocketAddress(address, name.getPort())));
    }
    if (found.isEmpty()) {
      throw failures.get(0);
    }
    return List.copyOf(found);
  }
}
