package io.reactorrdma.connection.internal.polling;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoRegistration;
import io.netty.channel.embedded.EmbeddedChannel;
import io.reactorrdma.connection.internal.queue.Poller;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SpinningOnSocketsTest {
  private static final long SPIN_NS = 50_000;
  private static final long LOOK_NS = 1000;

  private final Sockets sockets = new Sockets();
  private final EmbeddedChannel socket = new EmbeddedChannel();
  private final SpinningIoHandler handler =
      new SpinningIoHandler(sockets, socket.eventLoop(), () -> sockets.nowNs);

  SpinningOnSocketsTest() {
    handler.initialize();
  }

  /** Sockets with a virtual clock, and their loop. */
  private static final class Sockets implements IoHandler, IoHandlerContext {
    long nowNs;
    long requestAtNs;
    long taskAtNs = Long.MAX_VALUE;
    int looks;
    int sleeps;

    @Override
    public int run(IoHandlerContext context) {
      if (context.canBlock()) {
        sleeps++;
        nowNs = requestAtNs;
      } else {
        looks++;
        nowNs += LOOK_NS;
      }
      return nowNs >= requestAtNs ? 1 : 0;
    }

    @Override
    public boolean canBlock() {
      return nowNs < taskAtNs;
    }

    @Override
    public long delayNanos(long currentTimeNanos) {
      return Long.MAX_VALUE;
    }

    @Override
    public long deadlineNanos() {
      return -1;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void wakeup() {}

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
      return false;
    }
  }

  private void serve(int requests, long gapNs, long spinNs) {
    SpinningIoHandler.spinFor(socket, Duration.ofNanos(spinNs));
    for (int i = 0; i < requests; i++) {
      sockets.requestAtNs = sockets.nowNs + gapNs;
      assertThat(handler.run(sockets)).isOne();
    }
  }

  @Test
  void requestsThatComeSoonFindTheLoopAwake() {
    serve(1000, SPIN_NS / 2, SPIN_NS);

    assertThat(sockets.sleeps).isOne();
  }

  @Test
  void sparseRequestsAreSoonWaitedForAsleep() {
    serve(20_000, 10 * SPIN_NS, SPIN_NS);
    sockets.looks = 0;
    serve(1000, 10 * SPIN_NS, SPIN_NS);

    assertThat(sockets.sleeps).isEqualTo(21_000);
    assertThat(sockets.looks).isBetween(1, 5000);
  }

  @Test
  void aSpinTimeOfZeroNeverSpins() {
    serve(1000, LOOK_NS, 0);

    assertThat(sockets.looks).isZero();
  }

  @Test
  void aTaskInterruptsTheSpinWhichThenGoesOn() {
    serve(1, 0, SPIN_NS);
    sockets.taskAtNs = 5 * LOOK_NS;
    sockets.requestAtNs = SPIN_NS / 2;

    assertThat(handler.run(sockets)).isZero();
    assertThat(sockets.nowNs).isEqualTo(sockets.taskAtNs);
    sockets.taskAtNs = Long.MAX_VALUE;
    assertThat(handler.run(sockets)).isOne();
    assertThat(sockets.sleeps).isOne();
  }

  @Test
  void aSocketAsksForSpinningOnlyWhileItIsOpen() {
    Poller poller = Poller.of(socket.eventLoop());

    SpinningIoHandler.spinFor(socket, Duration.ofNanos(SPIN_NS));
    assertThat(poller.spinNs()).isEqualTo(SPIN_NS);
    socket.close();
    assertThat(poller.spinNs()).isZero();
  }
}
