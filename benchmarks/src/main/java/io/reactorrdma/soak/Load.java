package io.reactorrdma.soak;

import java.time.Duration;
import java.util.Random;

/** One kind of traffic, in rounds that check what comes back. Owned by one thread. */
interface Load extends AutoCloseable {
  /** How long anything may take before it counts as a hang. */
  Duration LIMIT = Duration.ofMinutes(2);

  /** Runs one round, and returns how many connections it established. It throws on any fault. */
  int round(Random random) throws Exception;

  @Override
  default void close() {}

  static void check(boolean right, String what) {
    if (!right) {
      throw new IllegalStateException("Wrong reply: " + what);
    }
  }

  /** Returns at least one and up to 2 to the power {@code bits} bytes; most often few. */
  static byte[] bytes(Random random, int bits) {
    byte[] bytes = new byte[1 + random.nextInt(1 << random.nextInt(bits + 1))];
    random.nextBytes(bytes);
    return bytes;
  }
}
