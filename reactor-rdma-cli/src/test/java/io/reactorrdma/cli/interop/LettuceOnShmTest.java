package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisURI;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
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
  void inModeAutoOneConnectionBeginsOnTcpAndMoves() {
    RespHandler handler =
        RespHandler.builder().authenticator(Authenticator.password(PASSWORD)).build();
    DisposableServer server =
        RdmaServer.create().mode(TransportMode.AUTO).handle(handler).bindNow();
    toClose.push(server::disposeNow);
    var commands =
        client(lettuce.mode(TransportMode.AUTO), "127.0.0.1", server.port()).connect().sync();
    long id = commands.clientId();
    assertThat(TransportKind.of(watch.connected.element())).isEqualTo(TransportKind.TCP);

    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(Stream.generate(commands::clientId).limit(50)).containsOnly(id);
              assertThat(TransportKind.of(watch.connected.element())).isEqualTo(transport());
            });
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
