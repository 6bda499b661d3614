package io.reactorrdma.client.resp;

import io.reactorrdma.internal.loop.Loops;
import java.net.SocketAddress;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * One address of a service, and the connection for calls to it. Written under its balancer's lock.
 */
final class Instance implements Dialer.User, Dialer.Target {
  final Dialer dialer;

  volatile @Nullable CallConnection connection;

  /** Whether its dialer has given up, so that only new work makes it dial again. */
  volatile boolean givenUp;

  /** When its server said that it has no service calls, if it has. */
  volatile @Nullable Long plainSinceNs;

  private final Balancer balancer;
  private final Addresses addresses;
  private final SocketAddress address;

  Instance(Balancer balancer, Addresses addresses, SocketAddress address) {
    this.balancer = balancer;
    this.addresses = addresses;
    this.address = address;
    this.dialer = new Dialer(balancer.settings, addresses, this, this);
  }

  /** A server that has been restarted may have gained service calls, so it is asked again. */
  boolean isPlain() {
    Long sinceNs = plainSinceNs;
    return sinceNs != null && !balancer.commands.wasReplacedSince(sinceNs);
  }

  boolean isAwaited() {
    return connection == null && !givenUp && !isPlain();
  }

  /** Stops dialling, and lets the running calls end. */
  void withdraw() {
    dialer.stop();
    CallConnection current = connection;
    if (current != null) {
      Loops.offer(current.channel().eventLoop(), () -> current.retire(Long.MAX_VALUE));
    }
  }

  @Override
  public int missingConnections() {
    return isAwaited() && balancer.isInUse() ? 1 : 0;
  }

  @Override
  public CommandHandler.Owner newOwner() {
    return new CallConnection(balancer, this);
  }

  @Override
  public void onGiveUp(Throwable cause) {
    balancer.onGiveUp(this, cause);
  }

  @Override
  public Mono<CommandHandler> connect(
      Function<Mono<? extends Connection>, Mono<CommandHandler>> handshake) {
    return handshake.apply(addresses.connect(address));
  }

  @Override
  public String toString() {
    return address.toString();
  }
}
