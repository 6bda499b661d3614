package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.unix.FileDescriptor;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.internal.loop.DescriptorWatch;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An {@link Error} on a loop or a control thread costs the connections concerned, and no more. */
abstract class ThrownErrorsContract extends ChannelFixture {
  ThrownErrorsContract(Fabric fabric) {
    super(fabric);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "remoteAddress",
        "onEvent",
        "allocateDomain",
        "createCompletionQueue",
        "createQueuePair",
        "watch",
        "allocate",
        "postReceives",
        "accept",
        "postSends",
        "poll",
        "arm"
      })
  void theServerRunsOutOfMemoryInAVerbAndGoesOnServing(String verb) {
    AtomicBoolean thrown = new AtomicBoolean();
    Tap tap =
        new Tap(fabric.provider)
            .intercept(
                verb,
                (arguments, proceed) -> {
                  if (!thrown.getAndSet(true)) {
                    throw new OutOfMemoryError("injected");
                  }
                  return proceed.call();
                });
    // A vector that is set gives the server a completion queue that the client does not share.
    InetSocketAddress address = listen(QUIET.withProvider(tap.provider).withCompletionVector(0));

    Channel unlucky = dial(address, QUIET, new Side()).channel();
    assertThat(unlucky.closeFuture().awaitUninterruptibly(PATIENCE.toMillis() / 2))
        .as("closed")
        .isTrue();
    assertThat(thrown).isTrue();
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 0);

    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.COMPLETION_QUEUE) == 0);
    int polls = tap.calls("poll");

    accepted.clear();
    connect(listen(QUIET), QUIET);
    assertThatBytesFlowBothWays();
    assertThat(tap.calls("poll")).as("polls of a destroyed queue").isEqualTo(polls);
    accepted.clear();
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
  }

  @Test
  void anErrorFromASocketsHandlerEndsNeitherAnIoLoopNorTheControlThread() throws IOException {
    InetSocketAddress address = listen(QUIET);
    connect(address, QUIET);
    for (EventLoop loop : List.of(server.channel.eventLoop(), fabric.provider.control())) {
      FileDescriptor[] pipe = FileDescriptor.pipe();
      CompletableFuture<DescriptorWatch> watch = new CompletableFuture<>();
      AtomicBoolean thrown = new AtomicBoolean();
      watch.complete(
          DescriptorWatch.start(
              loop,
              pipe[0].intValue(),
              () -> {
                watch.getNow(null).close();
                thrown.set(true);
                throw new OutOfMemoryError("injected");
              }));
      pipe[1].close();
      await().atMost(PATIENCE).untilTrue(thrown);
      pipe[0].close();
    }

    assertThatBytesFlowBothWays();
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
  }
}
