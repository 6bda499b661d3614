package io.reactorrdma.server;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.fallback.DualListener;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** One bind of a server: it opens the listeners that the mode asks for. Immutable. */
final class ServerBind {
  private final RdmaServer server;
  private final SocketAddress address;
  private final OpenConnections connections = new OpenConnections();

  ServerBind(RdmaServer server) {
    this.address =
        requireNonNull(requireNonNull(server.configuration().bindAddress()).get(), "bindAddress");
    this.server = server;
  }

  Mono<BoundServer> start() {
    TransportMode mode = server.configuration().mode();
    if (mode != TransportMode.AUTO
        || !(address instanceof InetSocketAddress inet)
        || inet.isUnresolved()) {
      // Each transport refuses an address of another kind in its own words.
      return listen(mode == TransportMode.AUTO ? TransportMode.RDMA : mode, address)
          .map(only -> new BoundServer(() -> List.of(only), () -> {}, connections));
    }
    return DualListener.bind(
            inet, at -> listen(TransportMode.RDMA, at), at -> listen(TransportMode.TCP, at))
        .map(both -> new BoundServer(both::listeners, both::stop, connections))
        .onErrorResume(failure -> connections.drain(0).then(Mono.error(failure)));
  }

  private Mono<DisposableServer> listen(TransportMode transport, SocketAddress at) {
    return server.bindAddress(() -> at).listen(transport, connections);
  }
}
