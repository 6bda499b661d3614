package io.reactorrdma.benchmarks.programs;

import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** An application's thread, which makes one blocking call after another. */
final class Caller {
  /** One call, which throws if its reply is wrong. */
  interface Call {
    void run() throws Exception;
  }

  private Caller() {}

  /** Sleeps for {@code gapUs} after each call, and times the calls alone. */
  static Tally run(long endNs, long gapUs, Call call) throws Exception {
    Tally tally = new Tally();
    long nowNs;
    do {
      long startNs = System.nanoTime();
      call.run();
      nowNs = System.nanoTime();
      tally.record(nowNs - startNs);
      if (gapUs > 0) {
        LockSupport.parkNanos(gapUs * 1000);
      }
    } while (nowNs - endNs < 0);
    return tally;
  }

  static byte[] payload(int bytes) {
    byte[] payload = new byte[bytes];
    new Random(bytes).nextBytes(payload);
    return payload;
  }

  static void check(boolean right) {
    if (!right) {
      throw new IllegalStateException("The reply is wrong");
    }
  }
}
