package fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Callers outside the fleet, who reach its fronts over TCP. Thread-safe. */
final class Load implements AutoCloseable {
  final AtomicLong successes = new AtomicLong();
  final Queue<Exception> failures = new ConcurrentLinkedQueue<>();

  private final String host;
  private final List<Instance> fronts;
  private final List<Instance> backs;
  private final ScheduledExecutorService callers = Executors.newScheduledThreadPool(3);

  Load(String host, List<Instance> fronts, List<Instance> backs, long pauseMs) {
    this.host = host;
    this.fronts = fronts;
    this.backs = backs;
    for (int caller = 0; caller < 3; caller++) {
      callers.scheduleWithFixedDelay(this::callAny, 0, pauseMs, TimeUnit.MILLISECONDS);
    }
  }

  private void callAny() {
    Instance front = fronts.get(ThreadLocalRandom.current().nextInt(2));
    int back = ThreadLocalRandom.current().nextInt(2);
    if (front.enter()) {
      if (backs.get(back).enter()) {
        call(front, back);
        backs.get(back).leave();
      }
      front.leave();
    }
  }

  private void call(Instance front, int back) {
    String text = Long.toHexString(System.nanoTime());
    try {
      var request =
          URI.create(
                  "http://%s:%d/work?back=%d&address=%s:%d&text=%s"
                      .formatted(host, front.httpPort, back, host, backs.get(back).httpPort, text))
              .toURL()
              .openConnection();
      request.setReadTimeout((int) Rollout.PATIENCE.toMillis());
      try (InputStream reply = request.getInputStream()) {
        if (!new String(reply.readAllBytes(), UTF_8).equals(text + text)) {
          throw new IOException("The reply is wrong");
        }
      }
      successes.incrementAndGet();
    } catch (IOException | RuntimeException e) {
      failures.add(e);
    }
  }

  @Override
  public void close() throws InterruptedException {
    callers.shutdown();
    callers.awaitTermination(Rollout.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }
}
