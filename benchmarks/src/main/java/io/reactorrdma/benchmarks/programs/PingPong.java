package io.reactorrdma.benchmarks.programs;

import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/** Sends a line's next message as soon as the last has come back. Owned by the line's loop. */
final class PingPong implements IntConsumer {
  private final Line line;
  private final Tally tally;
  private final long endNs;
  private final CountDownLatch done;
  private long sentNs;

  private PingPong(Line line, Tally tally, long endNs, CountDownLatch done) {
    this.line = line;
    this.tally = tally;
    this.endNs = endNs;
    this.done = done;
  }

  /** Plays on all these lines at once, or only waits if there is none. */
  static Tally run(List<Line> lines, long endNs) throws InterruptedException {
    Map<EventLoop, Tally> tallies = new HashMap<>();
    CountDownLatch done = new CountDownLatch(lines.size());
    for (Line line : lines) {
      Tally tally = tallies.computeIfAbsent(line.loop(), loop -> new Tally());
      line.loop().execute(new PingPong(line, tally, endNs, done)::start);
    }
    done.await();
    TimeUnit.NANOSECONDS.sleep(endNs - System.nanoTime());
    Tally total = new Tally();
    tallies.values().forEach(total::add);
    return total;
  }

  private void start() {
    line.onEchoes = this;
    ping();
  }

  private void ping() {
    sentNs = System.nanoTime();
    line.ping();
  }

  @Override
  public void accept(int echoes) {
    long nowNs = System.nanoTime();
    tally.record(nowNs - sentNs);
    if (nowNs - endNs < 0) {
      ping();
    } else {
      done.countDown();
    }
  }
}
