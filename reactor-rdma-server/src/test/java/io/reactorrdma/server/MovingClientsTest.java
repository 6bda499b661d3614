package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

/** Our own clients in mode AUTO, whose connections move while they are in use. */
class MovingClientsTest {
  @RegisterExtension final Ends ends = new Ends();

  private final RdmaServer cache =
      RdmaServer.create().handle(RespHandler.builder().include(Cache.create()).build());

  @Test
  void aRespClientMovesWithItsConnectionsState() {
    RespClient client =
        ends.closeLater(RespClient.builder(client(ends.bind(cache.mode(AUTO)), AUTO)).build());
    RespValue id = client.call("CLIENT", "ID").block(PATIENCE);
    assertThat(client.transport()).contains(TransportKind.TCP);

    eventually(
        () -> {
          assertThat(client.call("CLIENT", "ID").repeat(99).toIterable()).containsOnly(id);
          assertThat(client.transport()).contains(TransportKind.SHARED_MEMORY);
        });
  }

  @Test
  void aRespClientFindsAServerThatHasOnlyOneTransport() {
    for (TransportMode only : List.of(RDMA, TCP)) {
      RespClient client =
          ends.closeLater(RespClient.builder(client(ends.bind(cache.mode(only)), AUTO)).build());

      assertThat(client.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
      assertThat(client.transport())
          .contains(only == TCP ? TransportKind.TCP : TransportKind.SHARED_MEMORY);
    }
  }

  @Test
  void aPooledConnectionMovesAndIsLentAgain() {
    RdmaClient client =
        RdmaClient.create(ends.closeLater(ConnectionProvider.create("test", 1)))
            .port(ends.bind(Ends.ECHO.mode(AUTO)).port())
            .mode(AUTO)
            .peer(PeerKind.THIS_LIBRARY);
    Channel first = PoolTest.borrow(client);
    assertThat(TransportKind.of(first)).isEqualTo(TransportKind.TCP);

    eventually(
        () -> {
          assertThat(PoolTest.borrow(client)).isSameAs(first);
          assertThat(TransportKind.of(first)).isEqualTo(TransportKind.SHARED_MEMORY);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHandlerThatReadsToTheEndAnswersAClientThatHasShutItsOutput(boolean moved) {
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .mode(AUTO)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .doOnChannelInit((o, channel, a) -> channel.pipeline().addFirst(new Counter())));
    Connection connection = ends.connect(client(server, AUTO).peer(PeerKind.THIS_LIBRARY));
    RdmaSocketChannel channel = (RdmaSocketChannel) connection.channel();
    if (moved) {
      assertThat(channel.moveNow()).succeedsWithin(PATIENCE);
    }
    var reply = connection.inbound().receive().aggregate().asString().toFuture();

    connection.outbound().sendByteArray(Mono.just(new byte[300_000])).then().block(PATIENCE);
    channel.shutdownOutput();

    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo("300000");
  }

  /** Answers the end of its input with the input's length. */
  private static final class Counter extends SimpleChannelInboundHandler<ByteBuf> {
    private int bytes;

    @Override
    public void channelActive(ChannelHandlerContext context) {
      context.channel().config().setAutoRead(true);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf input) {
      bytes += input.readableBytes();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof ChannelInputShutdownEvent) {
        context
            .writeAndFlush(Unpooled.copiedBuffer("" + bytes, UTF_8))
            .addListener(ChannelFutureListener.CLOSE);
      }
    }
  }
}
