package io.reactorrdma.internal.loop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.fixtures.Fabric;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopShutdownHookTest {
  private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, IoHandlers.best());
  private final EventLoop loop = group.next();
  private final List<Boolean> runsOnTheLoop = new CopyOnWriteArrayList<>();

  private Runnable addHook() {
    return Fabric.on(
        loop, () -> LoopShutdownHook.add(loop, () -> runsOnTheLoop.add(loop.inEventLoop())));
  }

  private void shutDown() {
    assertThat(
            group
                .shutdownGracefully(0, 0, TimeUnit.SECONDS)
                .awaitUninterruptibly(PATIENCE.toMillis()))
        .isTrue();
  }

  private void keepBusy(int tasks) {
    if (tasks > 0) {
      Loops.offer(loop, () -> keepBusy(tasks - 1));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100_000})
  void theHookRunsOnceOnTheLoopHoweverBusyThatIs(int tasks) {
    addHook();
    keepBusy(tasks);
    shutDown();
    assertThat(runsOnTheLoop)
        .as(
            "LoopShutdownHook counts on Netty cancelling a loop's timers, on that loop, as it shuts down. If this Netty no longer does, connections outlive their loops: find another signal")
        .containsExactly(true);
  }

  @Test
  void aHookThatWasRemovedDoesNotRun() {
    loop.submit(addHook()).syncUninterruptibly();
    shutDown();
    assertThat(runsOnTheLoop).isEmpty();
  }
}
