package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.ECHO;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DuplexChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.resources.ConnectionProvider;

/** Connections that have ended, or can do nothing more, while their channels are still open. */
class StreamEndsTest {
  @RegisterExtension final Ends ends = new Ends();

  @Test
  void aPoolDoesNotLendAnShmConnectionThatIsBeingReleased() {
    borrowWhileThePeerCloses("127.0.0.1");
  }

  @Lab
  @Test
  void aPoolDoesNotLendAnRdmaConnectionThatIsBeingReleased() {
    borrowWhileThePeerCloses(Machine.labAddress());
  }

  private void borrowWhileThePeerCloses(String host) {
    Queue<Channel> accepted = new ConcurrentLinkedQueue<>();
    RdmaClient client =
        RdmaClient.create(ends.closeLater(ConnectionProvider.create("one", 1)))
            .host(host)
            .port(ends.bind(ECHO.host(host).doOnConnection(c -> accepted.add(c.channel()))).port());
    int caught = 0;
    for (int round = 0; round < 200 && caught < 3; round++) {
      DuplexChannel idle = (DuplexChannel) PoolTest.borrow(client);
      CompletableFuture<Connection> loan = new CompletableFuture<>();
      CompletableFuture<Boolean> wasActive = new CompletableFuture<>();
      whenEnded(
          idle,
          () -> {
            wasActive.complete(idle.isActive());
            client.connect().subscribe(loan::complete, loan::completeExceptionally);
          });

      // An orderly close leaves no such moment.
      Channel peer = accepted.remove();
      peer.config().setOption(ChannelOption.SO_LINGER, 0);
      peer.close();

      Connection lent = Mono.fromFuture(loan).block(PATIENCE);
      assertThat(lent.channel()).isNotSameAs(idle);
      Ends.echo(lent, "works").block(PATIENCE);
      lent.disposeSubscriber().onComplete();
      caught += wasActive.join() ? 1 : 0;
    }
    assertThat(caught).as("loans between the end and the close").isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"read", "queued read", "source", "after send"})
  void anErrorThrownAnywhereInAHandlerClosesItsConnection(String where) {
    RdmaServer server = RdmaServer.create().handle((in, out) -> failing(where, in, out));
    Connection connection = ends.connect(Ends.client(ends.bind(server), TransportMode.RDMA));
    connection.inbound().receive().then().onErrorComplete().subscribe();
    Channel channel = connection.channel();

    connection.outbound().sendString(Mono.just("hello")).then().onErrorComplete().subscribe();

    eventually(() -> assertThat(channel.isOpen()).isFalse());
  }

  private static Mono<Void> failing(String where, NettyInbound in, NettyOutbound out) {
    Flux<String> many = Flux.range(0, 1000).map(String::valueOf);
    return switch (where) {
      case "read" -> in.receive().map(bytes -> fatal()).then();
      case "queued read" -> {
        in.withConnection(c -> c.channel().config().setAutoRead(true));
        yield in.receive().map(bytes -> fatal()).then().delaySubscription(Duration.ofMillis(300));
      }
      case "source" -> out.sendString(many.map(s -> s.equals("900") ? fatal() : s)).then();
      default -> out.sendString(many).then().then(Mono.fromRunnable(StreamEndsTest::fatal));
    };
  }

  private static String fatal() {
    throw new OutOfMemoryError("on purpose");
  }

  private static void whenEnded(DuplexChannel channel, Runnable action) {
    Runnable look =
        () -> {
          if (channel.isOutputShutdown()) {
            action.run();
          } else {
            whenEnded(channel, action);
          }
        };
    channel.eventLoop().schedule(look, 0, NANOSECONDS);
  }
}
