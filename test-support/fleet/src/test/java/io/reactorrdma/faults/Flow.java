package io.reactorrdma.faults;

import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Flux;

/** One sequence of numbered texts, which must arrive whole, in order and for ever. Thread-safe. */
final class Flow {
  private final String name;
  private long next;
  private long lastNs;
  private long longestPauseNs;

  Flow(String name) {
    this.name = name;
  }

  /** Returns the text with this number. One in 16 is long enough for the bulk lane. */
  static String text(long number) {
    return (number + ",").repeat(number % 16 == 15 ? 12_000 : 1 + (int) (number % 50));
  }

  void follow(Flux<String> texts) {
    texts.subscribe(this::take, this::fail, () -> fail("it has ended"));
  }

  private synchronized void take(String text) {
    if (!text.equals(text(next))) {
      fail("text " + next + " differs");
    }
    long nowNs = System.nanoTime();
    longestPauseNs = next++ == 0 ? 0 : Math.max(longestPauseNs, nowNs - lastNs);
    lastNs = nowNs;
  }

  private void fail(Object why) {
    System.out.println(Node.WRONG + " " + name + ": " + why);
  }

  synchronized long count() {
    return next;
  }

  /** Returns the longest wait for a text since the last call, in words. */
  synchronized String takeLongestPause() {
    long pauseMs = TimeUnit.NANOSECONDS.toMillis(longestPauseNs);
    longestPauseNs = 0;
    return name + " " + pauseMs + " ms";
  }
}
