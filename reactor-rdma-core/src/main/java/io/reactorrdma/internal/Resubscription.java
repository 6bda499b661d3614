package io.reactorrdma.internal;

import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Keeps {@code retry()} and {@code repeat()} from holding a thread. They subscribe again from
 * inside the terminal signal, so a publisher that ends at once would keep the signalling thread for
 * ever, and that may be the event loop whose work would let the publisher succeed. Such a publisher
 * signals after a short pause instead, on one of the library's timer threads.
 */
public final class Resubscription {
  private static final Duration PAUSE = Duration.ofMillis(10);

  private Resubscription() {}

  /** Runs a terminal signal after the pause. */
  public static void afterPause(Runnable signal) {
    LibrarySchedulers.PARALLEL.schedule(signal, PAUSE.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Returns a Mono that fails after the pause. */
  public static <T> Mono<T> errorAfterPause(Throwable error) {
    return Mono.delay(PAUSE, LibrarySchedulers.PARALLEL).then(Mono.error(error));
  }

  /** Tells whether other work depends on this thread, as it does on an event loop. */
  public static boolean isOnSharedThread() {
    return Schedulers.isInNonBlockingThread()
        || Thread.currentThread() instanceof FastThreadLocalThread;
  }
}
