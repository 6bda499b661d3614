package io.reactorrdma.client.resp;

import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.resp.internal.Text;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** The names of a server's instances, and the way to reach each. Thread-safe. */
final class Addresses {
  private static final Logger log = LoggerFactory.getLogger(RespClient.class);
  private static final Pattern ADDRESS =
      Pattern.compile("(?:\\[([0-9a-fA-F:.]+(?:%\\w+)?)]|([\\w.-]+)):([0-9]{1,5})");

  private final List<InetSocketAddress> names;
  private final Function<SocketAddress, Mono<? extends Connection>> connector;

  /** What each name last stood for, which still counts while its lookup fails. */
  private final Map<InetSocketAddress, List<InetAddress>> known = new ConcurrentHashMap<>();

  /** The index of the instance that gets the ordinary commands. */
  private final AtomicInteger preferred = new AtomicInteger();

  Addresses(
      List<InetSocketAddress> names,
      Function<SocketAddress, Mono<? extends Connection>> connector) {
    this.names = names;
    this.connector = connector;
  }

  /** Reads {@code host:port}, without looking the host up. */
  static InetSocketAddress parse(String address) {
    Matcher parts = ADDRESS.matcher(address.strip());
    int port = parts.matches() ? Integer.parseInt(parts.group(3)) : 0;
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException(
          "'%s' is not an address. Write host:port or [IPv6]:port, with a port from 1 to 65535"
              .formatted(Text.printable(address)));
    }
    return InetSocketAddress.createUnresolved(parts.group(parts.group(1) == null ? 2 : 1), port);
  }

  /** Tells whether the transport's own address is the only one. */
  boolean isEmpty() {
    return names.isEmpty();
  }

  Mono<? extends Connection> connect(SocketAddress address) {
    return connector.apply(address);
  }

  /** Looks up every address of every name, and reports on another thread. */
  void resolve(Consumer<List<SocketAddress>> onFound, Consumer<Throwable> onFailure) {
    resolve().subscribe(onFound, onFailure);
  }

  /** Connects to the instance that answered last time, or else to the next that does. */
  Mono<? extends Connection> connectToAny() {
    return resolve().flatMap(all -> connectToAny(all, all.size()));
  }

  private Mono<Connection> connectToAny(List<SocketAddress> all, int attempts) {
    int index = preferred.get();
    Runnable moveOn = () -> preferred.compareAndSet(index, index + 1);
    return connect(all.get(Math.floorMod(index, all.size())))
        .cast(Connection.class)
        .transform(dial -> whenAbandoned(dial, moveOn))
        .onErrorResume(error -> attempts > 1, error -> connectToAny(all, attempts - 1));
  }

  /** Runs an action if the attempt fails, or is cancelled before it has a connection. */
  private static Mono<Connection> whenAbandoned(Mono<Connection> attempt, Runnable action) {
    AtomicInteger connections = new AtomicInteger();
    return attempt
        .doOnNext(connection -> connections.incrementAndGet())
        .doOnError(error -> action.run())
        .doOnCancel(
            () -> {
              if (connections.get() == 0) {
                action.run();
              }
            });
  }

  private Mono<List<SocketAddress>> resolve() {
    return Mono.fromCallable(this::lookUp).subscribeOn(LibrarySchedulers.BLOCKING);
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
