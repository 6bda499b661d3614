package io.reactorrdma.endpoint;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.fixtures.Fabric;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * No call, in any order or from any thread, after a close or as its loop shuts down, may crash the
 * JVM, hang, or leak a handle. A seed fixes each thread's choices but not how the threads
 * interleave; {@code -Dseed} sets the first, and {@code -Dseeds} how many.
 */
abstract class RandomCallsContract {
  private static final int THREADS = 3;
  private static final int CALLS = 250;
  private static final Set<String> KINDS =
      Set.of("register", "bind window", "work", "region", "dial", "write", "read");

  /**
   * Which calls succeed is partly chance, so up to this many more seeds run until each kind has.
   */
  private static final int SPARE_SEEDS = 25;

  @RegisterExtension final Fabric fabric;
  private final int seeds;
  private final Duration pause;

  /** The pause between calls lets some of what they start finish. */
  RandomCallsContract(Fabric fabric, int seeds, Duration pause) {
    this.fabric = fabric;
    this.seeds = Integer.getInteger("seeds", seeds);
    this.pause = pause;
  }

  @Test
  void callsInRandomOrderFromSeveralThreadsAndAfterCloseEndCleanly() throws InterruptedException {
    Map<String, Integer> successes = new HashMap<>();
    int first = Integer.getInteger("seed", 0);
    int end = first + seeds;
    for (int seed = first;
        seed < end + (successes.keySet().containsAll(KINDS) ? 0 : SPARE_SEEDS);
        seed++) {
      System.out.println("Seed " + seed); // A crash would leave no other trace of it.
      run(seed).forEach((kind, times) -> successes.merge(kind, times, Integer::sum));
    }

    System.out.println("Calls that succeeded: " + successes);
    assertThat(successes.keySet()).containsAll(KINDS);
  }

  private Map<String, Integer> run(int seed) throws InterruptedException {
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, RdmaIoHandler.newFactory());
    try {
      Chaos chaos = new Chaos(fabric.address(0), loops);
      chaos.bind(new Random(seed));
      chaos.pair(RdmaEndpoints.create().runOn(loops)).block(PATIENCE);

      callFromThreads(chaos, seed, CALLS, pause);
      if (seed % 4 == 3) {
        loops.shutdownGracefully(0, 0, TimeUnit.SECONDS);
      } else {
        closeAll(chaos, seed);
      }
      callFromThreads(chaos, -seed, CALLS / 5, Duration.ZERO);
      closeAll(chaos, seed);

      assertThat(chaos.surprises).as("seed %d", seed).isEmpty();
      return chaos.successes;
    } finally {
      loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).await(PATIENCE.toMillis());
    }
  }

  private void closeAll(Chaos chaos, int seed) {
    await("seed " + seed)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              assertThat(chaos.closeAll()).as("calls that have not ended").isEmpty();
              assertThat(fabric.provider.tracker().snapshot()).as("open handles").isEmpty();
            });
  }

  private static void callFromThreads(Chaos chaos, int seed, int calls, Duration pause)
      throws InterruptedException {
    List<Thread> threads =
        IntStream.range(0, THREADS)
            .mapToObj(number -> new Random((long) seed * THREADS + number))
            .map(
                random ->
                    new Thread(
                        () -> {
                          for (int i = 0; i < calls; i++) {
                            chaos.call(random);
                            LockSupport.parkNanos(random.nextInt(3) * pause.toNanos());
                          }
                        }))
            .toList();
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
