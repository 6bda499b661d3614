package io.reactorrdma.client.resp.internal;

import io.netty.channel.Channel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** A server's instances: their names, the way to reach each, and what is open. Thread-safe. */
public final class Addresses {

  /** Stands for the address that the transport or the connector chooses. */
  private static final SocketAddress OWN =
      new SocketAddress() {
        private static final long serialVersionUID = 1L;

        @Override
        public String toString() {
          return "the server";
        }
      };

  /** Null if the transport or the connector chooses. */
  private final @Nullable Names names;

  private final Connector connector;
  private final Duration timeout;

  /** Whether a connection's remote address is the server's, and the connector can dial it. */
  private final boolean direct;

  /** What each name last stood for, which still counts while its lookup fails. */
  private final Map<InetSocketAddress, List<InetAddress>> known = new ConcurrentHashMap<>();

  private final Set<Disposable> open = ConcurrentHashMap.newKeySet();
  private volatile boolean reached;

  public Addresses(
      @Nullable Publisher<? extends Collection<String>> names,
      Connector connector,
      Duration timeout,
      boolean direct) {
    this.names = names == null ? null : new Names(names);
    this.connector = connector;
    this.timeout = timeout;
    this.direct = direct;
  }

  public Mono<? extends Connection> connect(SocketAddress address) {
    return Mono.defer(() -> connector.connect(timeout, address.equals(OWN) ? null : address));
  }

  /** Returns the instance that a dial led to. The transport's own name may stand for several. */
  public SocketAddress reachedBy(Channel channel, SocketAddress dialled) {
    return dialled.equals(OWN) && direct && channel.remoteAddress() instanceof InetSocketAddress at
        ? at
        : dialled;
  }

  /** Keeps a connection that has finished its handshake, until its {@link #onEnd}. */
  public void onOpen(Disposable connection) {
    reached = true;
    open.add(connection);
  }

  public void onEnd(Disposable connection) {
    open.remove(connection);
  }

  /** Closes every connection. Call it once nothing dials any more. */
  public void closeAll() {
    if (names != null) {
      names.stop();
    }
    open.forEach(Disposable::dispose);
  }

  /** Tells whether any instance has ever answered this client. */
  public boolean wasReached() {
    return reached;
  }

  /** Sets what runs, on any thread, when the list of names has changed. */
  public void onChange(Runnable listener) {
    if (names != null) {
      names.onChange(listener);
    }
  }

  /**
   * Looks up every address of every name, on another thread if there are names. It gives none only
   * if no name is listed.
   */
  public Mono<List<SocketAddress>> resolve() {
    return names == null
        ? Mono.just(List.of(OWN))
        : names.latest().flatMap(listed -> Mono.fromCallable(() -> lookUp(listed)));
  }

  private List<SocketAddress> lookUp(List<InetSocketAddress> listed) throws UnknownHostException {
    known.keySet().retainAll(new HashSet<>(listed));
    Set<SocketAddress> found = new LinkedHashSet<>();
    List<UnknownHostException> failures = new ArrayList<>();
    for (InetSocketAddress name : listed) {
      try {
        known.put(name, List.of(InetAddress.getAllByName(name.getHostString())));
      } catch (UnknownHostException e) {
        failures.add(e);
        if (known.putIfAbsent(name, List.of()) == null) {
          Settings.log.warn("Cannot look up {}; check the client's addresses", e.getMessage());
        }
      }
      known
          .getOrDefault(name, List.of())
          .forEach(address -> found.add(new InetSocketAddress(address, name.getPort())));
    }
    if (found.isEmpty() && !failures.isEmpty()) {
      throw failures.get(0);
    }
    return List.copyOf(found);
  }
}
