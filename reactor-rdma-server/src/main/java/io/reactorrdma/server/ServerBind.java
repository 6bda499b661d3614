package io.reactorrdma.server;

import static java.util.Objects.requireNonNull;

import io.netty.util.NetUtil;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.channel.internal.transport.Fallback;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;

/** One bind of a server: it opens the listeners that the mode asks for. Immutable. */
final class ServerBind {
  private static final int COMMON_PORT_ATTEMPTS = 16;

  private final RdmaServer server;
  private final boolean anyPort;
  private final OpenConnections connections = new OpenConnections();

  ServerBind(RdmaServer server) {
    SocketAddress address =
        requireNonNull(requireNonNull(server.configuration().bindAddress()).get(), "bindAddress");
    this.server = server.bindAddress(() -> address);
    this.anyPort = address instanceof InetSocketAddress inet && inet.getPort() == 0;
  }

  Mono<BoundServer> start() {
    TransportMode mode = server.configuration().mode();
    return mode == TransportMode.AUTO
        ? both(COMMON_PORT_ATTEMPTS)
        : server.listen(mode, connections).map(this::bound);
  }

  /** RDMA comes first: a client that found only TCP for a moment would stay on it. */
  private Mono<BoundServer> both(int attempts) {
    return server
        .listen(TransportMode.RDMA, connections)
        .map(rdma -> addTcp(rdma, attempts))
        .onErrorResume(ServerBind::meansNoRdma, failure -> Mono.just(tcpAlone(failure)))
        .flatMap(rest -> rest);
  }

  /** A port in use does not: clients that tried RDMA would reach the server that has it. */
  private static boolean meansNoRdma(Throwable failure) {
    return failure instanceof ChannelBindException
        && failure.getCause() instanceof IOException cause
        && !(cause instanceof BindException);
  }

  private Mono<BoundServer> tcpAlone(Throwable failure) {
    String why = String.valueOf(requireNonNull(failure.getCause()).getMessage());
    return server
        .listen(TransportMode.TCP, connections)
        .doOnNext(tcp -> fallBack(tcp, why))
        .map(this::bound);
  }

  private Mono<BoundServer> addTcp(DisposableServer rdma, int attempts) {
    // A subscriber may cancel after it has its server, as Flux.next does.
    AtomicBoolean settled = new AtomicBoolean();
    return server
        .port(rdma.port())
        .listen(TransportMode.TCP, connections)
        .doOnNext(tcp -> settled.set(true))
        .doOnCancel(
            () -> {
              if (!settled.get()) {
                rdma.dispose();
              }
            })
        .map(tcp -> watched(rdma, tcp))
        .onErrorResume(
            failure -> {
              rdma.dispose();
              // The free port that RDMA chose may be in use on TCP.
              return rdma.onDispose()
                  .then(anyPort && attempts > 1 ? both(attempts - 1) : giveUp(failure));
            });
  }

  private Mono<BoundServer> giveUp(Throwable failure) {
    return Mono.defer(() -> connections.drain(0)).then(Mono.error(failure));
  }

  private BoundServer watched(DisposableServer rdma, DisposableServer tcp) {
    if (((InetSocketAddress) rdma.address()).getAddress().isAnyLocalAddress()
        && server.configuration().settings().provider() == null
        && TransportKind.of(rdma.channel()) != TransportKind.RDMA) {
      fallBack(tcp, "there is no usable RDMA device, and shared memory serves only this host");
    }
    BoundServer bound = bound(rdma, tcp);
    rdma.onDispose(
        () -> {
          if (!bound.wasStopped() && !rdma.channel().eventLoop().isShuttingDown()) {
            fallBack(tcp, "its RDMA listener has closed");
          }
        });
    return bound;
  }

  private BoundServer bound(DisposableServer... listeners) {
    return new BoundServer(List.of(listeners), connections);
  }

  private static void fallBack(DisposableServer tcp, String why) {
    Fallback.SERVER_UNAVAILABLE.record(
        "The server at " + NetUtil.toSocketAddressString((InetSocketAddress) tcp.address()), why);
  }
}
