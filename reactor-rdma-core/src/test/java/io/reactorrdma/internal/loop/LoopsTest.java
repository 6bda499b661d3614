package io.reactorrdma.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoop;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopsTest {
  private final Queue<Runnable> queued = new ArrayDeque<>();
  private final AtomicInteger runs = new AtomicInteger();

  /** Returns a loop that ends just as it takes a task, having run its queue or not. */
  private EventLoop endingLoop(boolean runsIt) {
    return (EventLoop)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {EventLoop.class},
            (proxy, method, arguments) -> {
              if (!method.getName().equals("execute")) {
                return method.getName().equals("isShutdown");
              }
              queued.add((Runnable) arguments[0]);
              if (runsIt) {
                queued.remove().run();
              }
              return null;
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOfferToALoopThatIsEndingSaysTrulyWhetherTheTaskRuns(boolean runsIt) {
    boolean accepted = Loops.offer(endingLoop(runsIt), runs::incrementAndGet);
    queued.forEach(Runnable::run);

    assertThat(accepted).isEqualTo(runsIt);
    assertThat(runs).hasValue(runsIt ? 1 : 0);
  }
}
