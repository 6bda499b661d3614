package io.reactorrdma.server.deployment;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.FastThreadLocal;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RdmaResources;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** What a {@link Container} deploys: a server, its clients, and things that it forgets to close. */
public final class WebApplication implements UnaryOperator<String> {
  private static final byte[] LARGE = new byte[300_000];

  private final String host;
  private final RdmaServer server;
  private final RdmaEndpoints endpoints = RdmaEndpoints.create();
  private final List<Mono<?>> mustHaveEnded = new ArrayList<>();
  private final List<Runnable> lateCalls = new ArrayList<>();
  private EventLoopGroup ownLoops;

  public WebApplication(String host) {
    this.host = host;
    this.server =
        RdmaServer.create()
            .host(host)
            .port(0)
            .mode(TransportMode.AUTO)
            .handle(RespHandler.builder().include(Cache.create()).build());
  }

  @Override
  public String apply(String command) {
    return switch (command) {
      case "start" -> start();
      case "stop" -> stop();
      default -> call(Integer.parseInt(command));
    };
  }

  private String start() {
    DisposableServer bound = server.bindNow(PATIENCE);
    mustHaveEnded.add(bound.onDispose());
    ownLoops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    leaveOpen(endpoints);
    leaveOpen(endpoints.runOn(ownLoops));
    DisposableServer onOwnLoops =
        RdmaServer.create().host(host).port(0).runOn(ownLoops).bindNow(PATIENCE);
    mustHaveEnded.add(onOwnLoops.onDispose());
    mustHaveEnded.add(
        RdmaClient.create()
            .host(host)
            .port(onOwnLoops.port())
            .runOn(ownLoops)
            .connectNow(PATIENCE)
            .onDispose());
    mustHaveEnded.add(
        TransportKind.of(bound.channel()) == TransportKind.RDMA
            ? RdmaProvider.disni().deviceEvents().then().cache()
            : RdmaProvider.shm().deviceEvents().then().cache());
    mustHaveEnded.forEach(Mono::subscribe);
    return "" + bound.port();
  }

  private void leaveOpen(RdmaEndpoints on) {
    RdmaListener listener = on.listen(new InetSocketAddress(host, 0)).block(PATIENCE);
    mustHaveEnded.add(listener.requests().flatMap(ConnectRequest::accept).then().cache());
    mustHaveEnded.get(mustHaveEnded.size() - 1).subscribe();
    RdmaEndpoint endpoint =
        on.resolve(listener.localAddress()).flatMap(RdmaEndpoint::connect).block(PATIENCE);
    MemoryRegion region = endpoint.register(4096).block(PATIENCE);
    mustHaveEnded.add(endpoint.connectionEvents().then());
    lateCalls.add(
        () -> {
          try {
            region.get(0, 1);
            throw new AssertionError("A region outlived the shutdown");
          } catch (IllegalStateException expected) {
            region.close();
          }
          endpoint.register(1).onErrorComplete().block(PATIENCE);
          endpoint.close().block(PATIENCE);
          listener.close().block(PATIENCE);
        });
  }

  /** Leaves a key that expires, so that the cache keeps sweeping. */
  private String call(int port) {
    String name = host.equals("127.0.0.1") ? "localhost" : host;
    RespClient client =
        RespClient.builder(RdmaClient.create().host(name).port(port)).timeout(PATIENCE).build();
    client.call("SET", "key", LARGE, "EX", 3600).block(PATIENCE);
    String result =
        client.get("key").block(PATIENCE).length()
            + " bytes over "
            + client.transport().orElseThrow();
    client.dispose();
    return result;
  }

  private String stop() {
    RdmaResources.shutdown();
    mustHaveEnded.forEach(end -> end.block(PATIENCE));
    mustHaveEnded.clear();
    lateCalls.forEach(Runnable::run);
    lateCalls.clear();
    boolean spared = !ownLoops.isShuttingDown();
    ownLoops.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
    FastThreadLocal.removeAll();
    return spared ? "stopped" : "lost its own loops";
  }
}
