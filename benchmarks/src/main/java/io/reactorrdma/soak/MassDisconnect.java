package io.reactorrdma.soak;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.verbs.RdmaProvider;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A crowd of busy clients that all vanish at once, because their event loop is shut down. */
record MassDisconnect(Servers servers) implements Load {
  private static final int CROWD_ON_SHM = 256;

  /** The lab's one emulated processor takes seconds for these. */
  private static final int CROWD_ON_A_DEVICE = 32;

  private static final int CONNECTING_AT_ONCE = 16;

  @Override
  public int round(Random random) throws Exception {
    int crowd =
        servers.memory.providers().contains(RdmaProvider.shm()) ? CROWD_ON_SHM : CROWD_ON_A_DEVICE;
    DisposableServer server = random.nextBoolean() ? servers.echo : servers.sharedEcho;
    EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    try {
      RdmaClient client =
          RdmaClient.create()
              .host(servers.host)
              .port(server.port())
              .runOn(loop)
              .connectTimeout(LIMIT)
              .settings(s -> s.withWindowMemory(8192));
      Mono<EchoCheck> member =
          client
              .connect()
              .map(connection -> new EchoCheck(connection.channel()))
              .delayUntil(check -> Mono.fromFuture(check.send(Load.bytes(random, 8))));
      List<EchoCheck> members =
          Flux.range(0, crowd).flatMap(i -> member, CONNECTING_AT_ONCE).collectList().block(LIMIT);
      byte[] severalWindows = new byte[20_000];
      requireNonNull(members).forEach(check -> check.send(severalWindows));
    } finally {
      loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).get(LIMIT.toSeconds(), TimeUnit.SECONDS);
    }
    return crowd;
  }
}
