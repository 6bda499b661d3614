package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.lettuce.core.RedisURI;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

class LettuceOnShmTest extends LettuceSuite {
  @Override
  String host() {
    return "localhost";
  }

  @Override
  TransportKind transport() {
    return TransportKind.SHARED_MEMORY;
  }

  @Override
  AutoCloseable startServer() {
    RespHandler handler =
        RespHandler.builder()
            .include(Cache.create())
            .authenticator(Authenticator.password(PASSWORD))
            .build();
    DisposableServer server = RdmaServer.create().port(PORT).handle(handler).bindNow();
    return () -> {
      server.disposeNow();
      handler.shutdown().block(PATIENCE);
    };
  }

  @Test
  void itRunsOnSpinningLoopsWhenGivenThem() {
    EventLoopGroup loops =
        new MultiThreadIoEventLoopGroup(
            1, Executors.defaultThreadFactory(), RdmaIoHandler.newFactory());
    toClose.push(loops::shutdownGracefully);
    toClose.push(startServer());
    assertThat(client(lettuce.runOn(loops), host(), PORT).connect().sync().ping())
        .isEqualTo("PONG");
    assertThat(watch.connected.element().eventLoop()).isSameAs(loops.next());
    assertThat(watch.transports()).containsExactly(transport());
  }

  @Test
  void aConnectionThatFellBackIsKeptWhenRdmaComes() throws InterruptedException {
    RespHandler handler =
        RespHandler.builder().authenticator(Authenticator.password(PASSWORD)).build();
    RdmaServer server = RdmaServer.create().handle(handler);
    DisposableServer tcp = server.mode(TransportMode.TCP).bindNow();
    toClose.push(tcp::disposeNow);
    var commands =
        client(lettuce.mode(TransportMode.AUTO), "127.0.0.1", tcp.port()).connect().sync();
    long id = commands.clientId();
    CountDownLatch told = new CountDownLatch(1);
    Connection witness =
        RdmaClient.create()
            .port(tcp.port())
            .mode(TransportMode.AUTO)
            .option(RdmaChannelOption.ON_RDMA_AVAILABLE, channel -> told.countDown())
            .connectNow();
    toClose.push(witness::dispose);

    toClose.push(server.port(tcp.port()).bindNow()::disposeNow);

    assertThat(told.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    assertThat(commands.clientId()).isEqualTo(id);
    assertThat(watch.connected.element().config().getOption(RdmaChannelOption.ON_RDMA_AVAILABLE))
        .isNull();
  }

  @Test
  void whatRdmaCannotReachIsRefusedAtOnce() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> lettuce.client(RedisURI.Builder.socket("valkey.sock").build()))
        .withMessageContaining("Unix domain socket");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> lettuce.clusterClient(List.of()))
        .withMessageContaining("at least one node");
  }
}
