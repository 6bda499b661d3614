package io.reactorrdma.soak;

import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Runs all the loads at once, a thread for each, until the time is up or one of them fails. */
final class Traffic {
  private static final int CHURNING_THREADS = 12;
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(30);

  final AtomicLong connects = new AtomicLong();
  final AtomicLong rounds = new AtomicLong();

  /** At most one for each thread. */
  final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

  private final CountDownLatch stop = new CountDownLatch(1);
  private final List<Thread> threads = new ArrayList<>();

  private Traffic() {}

  /** Every load runs at least one round, however short the time. */
  static Traffic run(Servers servers, Duration time, PrintStream out) throws InterruptedException {
    Traffic traffic = new Traffic();
    for (int i = 0; i < CHURNING_THREADS; i++) {
      traffic.start(() -> new StreamChurn(servers), 0);
    }
    traffic.start(() -> new EndpointChurn(servers), 0);
    traffic.start(() -> new MassDisconnect(servers), 4);
    traffic.start(() -> new CacheLoad(servers), 4);
    traffic.start(() -> new LaneChurn(servers), 4);
    traffic.start(() -> new LongStream(servers.echo), 10);
    traffic.start(() -> new LongStream(servers.sharedEcho), 10);
    traffic.watch(time, out);
    return traffic;
  }

  /** {@code rest} is how many times a round's length to pause after it, which leaves room. */
  private void start(Supplier<Load> opener, int rest) {
    Thread thread =
        new Thread(
            () -> {
              Random random = new Random();
              try (Load load = opener.get()) {
                long tookNs;
                do {
                  long startNs = System.nanoTime();
                  connects.addAndGet(load.round(random));
                  rounds.incrementAndGet();
                  tookNs = System.nanoTime() - startNs;
                } while (!stop.await(tookNs * rest, TimeUnit.NANOSECONDS));
              } catch (Throwable e) {
                failures.add(e);
                stop.countDown();
              }
            },
            "soak-" + threads.size());
    threads.add(thread);
    thread.start();
  }

  private void watch(Duration time, PrintStream out) throws InterruptedException {
    Duration passed = Duration.ZERO;
    while (time.minus(passed).compareTo(REPORT_INTERVAL) > 0
        && !stop.await(REPORT_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
      passed = passed.plus(REPORT_INTERVAL);
      out.printf("%5d s: %,d connects%n", passed.toSeconds(), connects.get());
    }
    if (!stop.await(time.minus(passed).toMillis(), TimeUnit.MILLISECONDS)) {
      stop.countDown();
    }
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
