package io.reactorrdma.client.resp;

import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.verbs.RdmaException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The one instance that has a client's commands, subscriptions and transactions, so that they see
 * the same keys and channels. If it cannot be reached and another can, they all move. Thread-safe.
 */
final class Home implements Dialer.Target {

  private final Settings settings;
  private final Addresses addresses;
  private final Set<RespConnection> residents = new HashSet<>();
  private @Nullable SocketAddress address;

  Home(Settings settings, Addresses addresses) {
    this.settings = settings;
    this.addresses = addresses;
  }

  Dialer dialerFor(Dialer.User user) {
    return new Dialer(settings, addresses, this, user);
  }

  @Override
  public Mono<RespConnection> connect(Function<SocketAddress, Mono<RespConnection>> open) {
    return addresses
        .resolve()
        .flatMap(
            listed ->
                listed.isEmpty()
                    ? Mono.error(new ConnectException("No instance is listed"))
                    : new Search(listed, open).from(0));
  }

  /** One pass over the instances, which starts at home. */
  private final class Search {
    private final List<SocketAddress> candidates;
    private final Function<SocketAddress, Mono<RespConnection>> open;
    private final @Nullable SocketAddress start;

    Search(List<SocketAddress> listed, Function<SocketAddress, Mono<RespConnection>> open) {
      this.open = open;
      candidates = new ArrayList<>(listed);
      synchronized (Home.this) {
        start = address;
        if (start != null && (candidates.remove(start) || !residents.isEmpty())) {
          candidates.add(0, start);
        }
      }
    }

    Mono<RespConnection> from(int index) {
      SocketAddress candidate = candidates.get(index);
      return open.apply(candidate)
          .map(opened -> admit(opened, addresses.reachedBy(opened.channel, candidate)))
          .onErrorResume(
              error -> index + 1 < candidates.size() && (index > 0 || isReasonToLeave(error)),
              error -> Mono.just(from(index + 1)))
          .flatMap(outcome -> outcome);
    }

    private Mono<RespConnection> admit(RespConnection opened, SocketAddress reached) {
      if (settle(opened, reached, start)) {
        return Mono.just(opened);
      }
      opened.close();
      return connect(open);
    }
  }

  /** A server that refuses one more connection is alive, and serves those that it has. */
  private synchronized boolean isReasonToLeave(Throwable error) {
    boolean onlyThisConnection =
        error instanceof RespException
            || error instanceof ConnectionRejectedException
            || error instanceof RdmaException;
    return !Handshake.isFinal(error) && (residents.isEmpty() || !onlyThisConnection);
  }

  /** Returns false if another search has settled elsewhere since this one began at start. */
  private boolean settle(
      RespConnection opened, SocketAddress reached, @Nullable SocketAddress start) {
    SocketAddress left;
    synchronized (this) {
      left = reached.equals(address) ? null : address;
      if (left != null && !left.equals(start) && !residents.isEmpty()) {
        return false;
      } else if (left != null) {
        residents.forEach(RespConnection::retire);
        residents.clear();
      }
      address = reached;
      residents.add(opened);
    }
    if (left != null) {
      Settings.log.warn(
          "Commands, subscriptions and transactions move from {} to {}", left, reached);
    }
    opened.channel.closeFuture().addListener(closed -> leave(opened));
    return true;
  }

  private synchronized void leave(RespConnection closed) {
    residents.remove(closed);
  }

  @Override
  public synchronized String toString() {
    return address == null ? "the server" : address.toString();
  }
}
