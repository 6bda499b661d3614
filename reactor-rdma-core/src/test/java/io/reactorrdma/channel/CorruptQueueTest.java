package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.internal.QueuePair;
import io.reactorrdma.verbs.shm.internal.queue.Damage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damages the server's end of one shm connection, while another on the same loop looks on. */
class CorruptQueueTest extends ChannelFixture {
  /** Enough to go round any queue twice. */
  private static final int MANY = 5000;

  private InetSocketAddress address;
  private Side bystander;
  private volatile int newestQueuePair;

  CorruptQueueTest() {
    super(Fabric.shm());
    loops = DefaultLoops.group().next();
  }

  private void start(boolean shared) {
    Tap tap =
        new Tap(fabric.provider)
            .intercept(
                "createQueuePair",
                (arguments, proceed) -> {
                  QueuePair made = (QueuePair) proceed.call();
                  newestQueuePair = made.number();
                  return made;
                });
    RdmaSettings settings = QUIET.withProvider(tap.provider);
    address = listen(settings.withSharedPool(shared ? 1 << 20 : 0));
    connectAgain();
    bystander = client;
  }

  private void connectAgain() {
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
  }

  /** Each message waits for the echo of the last, so that it takes a receive of its own. */
  private void assertThatTheBystanderCanSend(int messages) {
    CompletableFuture<Void> echoed = new CompletableFuture<>();
    ChannelHandler repeater =
        new SimpleChannelInboundHandler<ByteBuf>() {
          private int left = messages;

          @Override
          protected void channelRead0(ChannelHandlerContext context, ByteBuf echo) {
            if (--left > 0) {
              bystander.send(new byte[] {7});
            } else {
              context.pipeline().remove(this);
              echoed.complete(null);
            }
          }
        };
    bystander.channel.pipeline().addFirst(repeater);
    bystander.send(new byte[] {7});

    assertThat(CompletableFuture.anyOf(echoed, bystander.inactive)).succeedsWithin(PATIENCE);
    assertThat(bystander.inactive).as("the end of the bystander").isNotDone();
  }

  @ParameterizedTest
  @CsvSource({
    "false, 0, 0, 0",
    "false, 0x7f, 32, 1",
    "false, 1, -1, 0",
    "false, 3, 1, -1",
    "true, 0x7f, 32, 1",
    "true, -253, 1, 1",
    // In shared mode the upper bytes name a receive: here one that no sender has taken yet.
    "true, 0x6400, 0, 0",
    "true, 0x6403, 1, 1"
  })
  void aCorruptEntryCostsOnlyItsOwnConnection(
      boolean shared, int outcome, int length, int immediate) throws IOException {
    start(shared);
    connectAgain();

    Damage.forgeNotice(newestQueuePair, outcome, length, immediate);
    server.send(new byte[] {1}); // Nothing has woken it, and this makes it look.

    assertThat(server.awaitFailure()).isInstanceOf(IOException.class);
    assertThat(client.inactive).succeedsWithin(PATIENCE);
    assertThatTheBystanderCanSend(shared ? MANY : 10);
    connectAgain();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aQueueFullOfNoiseCostsOnlyItsOwnConnection(boolean shared) throws IOException {
    start(shared);
    for (int seed = 0; seed < 20; seed++) {
      connectAgain();
      client.channel.config().setOption(ChannelOption.SO_LINGER, 0);
      int stream = newestQueuePair; // A large write opens a lane, which has a newer one.
      client.send(new byte[1 << 20]);

      Damage.scramble(stream, new Random(seed));
      server.send(new byte[] {1});

      assertThat(server.inactive).succeedsWithin(PATIENCE);
      assertThat(client.inactive).succeedsWithin(PATIENCE);
      assertThatTheBystanderCanSend(10);
    }
  }

  @Test
  void aSharedQueueThatHasLostManyReceivesTakesNoNewConnectionsAndKeepsItsOld() throws IOException {
    start(true);
    int first = Damage.sharedQueueOf(newestQueuePair);
    Damage.loseReceives(first, 100);
    assertThatTheBystanderCanSend(2 * MANY);
    connectAgain();
    assertThat(Damage.sharedQueueOf(newestQueuePair)).isEqualTo(first);

    Damage.loseReceives(first, 200);
    assertThatTheBystanderCanSend(2 * MANY);
    connectAgain();

    assertThat(Damage.sharedQueueOf(newestQueuePair)).isNotEqualTo(first);
    assertThat(fabric.open(ResourceTracker.Kind.SHARED_RECEIVE_QUEUE)).isEqualTo(2);
    assertThatTheBystanderCanSend(10);
  }
}
