package io.reactorrdma.soak;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.verbs.Access;
import java.net.InetSocketAddress;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** The servers that the loads aim at. They stay up from the first count to the last. */
final class Servers implements AutoCloseable {
  static final int REGION_BYTES = 32 * 1024;
  static final int CACHE_BYTES = 4 << 20;

  final String host;
  final DisposableServer echo;
  final DisposableServer sharedEcho;

  /** Echoes one byte, and closes. */
  final DisposableServer curt;

  final DisposableServer cache;

  /** Holds only {@link #CACHE_BYTES}, so that large values keep it evicting. */
  final DisposableServer evictingCache;

  /** Lends a region to each endpoint, or rejects it if it brings a reason. */
  final RdmaListener memory;

  Servers(String host) {
    this.host = host;
    RdmaServer server =
        RdmaServer.create().host(host).settings(s -> s.withConnectTimeout(Load.LIMIT));
    RdmaServer echoing = server.handle((in, out) -> out.send(in.receive().retain()));
    echo = echoing.settings(s -> s.withWindowMemory(32 * 1024)).bindNow(Load.LIMIT);
    sharedEcho =
        echoing
            .settings(s -> s.withSharedPool(256 * 1024).withWindowMemory(32 * 1024))
            .bindNow(Load.LIMIT);
    curt =
        server
            .handle((in, out) -> out.sendByteArray(in.receive().asByteArray().next()))
            .bindNow(Load.LIMIT);
    cache =
        server.handle(RespHandler.builder().include(Cache.create()).build()).bindNow(Load.LIMIT);
    evictingCache =
        server
            .handle(RespHandler.builder().include(Cache.create(CACHE_BYTES)).build())
            .bindNow(Load.LIMIT);
    memory =
        requireNonNull(
            RdmaEndpoints.create().listen(new InetSocketAddress(host, 0)).block(Load.LIMIT));
    memory.requests().flatMap(request -> answer(request).onErrorComplete()).subscribe();
  }

  private static Mono<Void> answer(ConnectRequest request) {
    byte[] data = request.privateData();
    if (data.length > 0 && data[0] != 0) {
      return request.reject(data);
    }
    return Mono.usingWhen(
        request.prepare(),
        endpoint ->
            endpoint
                .register(
                    REGION_BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)
                .flatMap(region -> endpoint.accept(region.descriptor().toBytes()))
                .then(endpoint.events().then()),
        RdmaEndpoint::close);
  }

  @Override
  public void close() {
    List.of(echo, sharedEcho, curt, cache, evictingCache)
        .forEach(server -> server.disposeNow(Load.LIMIT));
    memory.close().block(Load.LIMIT);
  }
}
