package io.reactorrdma.cli.client;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespValue;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.LongSummaryStatistics;

/** {@code --latency}: times PING, and reports in milliseconds. Runs on the main thread. */
final class LatencyMode {
  private static final long PAUSE_MS = 10;
  private static final long NS_PER_MS = 1_000_000;
  private static final String CLEAR_LINE = "\033[0G\033[2K";

  private LatencyMode() {}

  /** For a person it goes on until it is stopped. For a script it samples for {@code span}. */
  static void run(Conversation server, Streams streams, ReplyFormat format, Duration span)
      throws IOException, InterruptedException {
    LongSummaryStatistics samplesNs = new LongSummaryStatistics();
    long firstNs = System.nanoTime();
    while (true) {
      long startNs = System.nanoTime();
      RespValue reply = server.call("PING");
      long endNs = System.nanoTime();
      samplesNs.accept(endNs - startNs);
      if (reply.isError() && samplesNs.getCount() == 1) {
        streams
            .err()
            .println("reactor-rdma: timing an error reply: " + Text.printable(reply.asString()));
      }
      if (format == ReplyFormat.TYPED) {
        streams.print(CLEAR_LINE + summary(samplesNs, format));
      } else if (endNs - firstNs >= span.toNanos()) {
        streams.print(summary(samplesNs, format) + "\n");
        return;
      }
      Thread.sleep(PAUSE_MS);
    }
  }

  /** valkey-cli's extremes are whole numbers. Rounding outwards keeps the mean between them. */
  private static String summary(LongSummaryStatistics samplesNs, ReplyFormat format) {
    long min = samplesNs.getMin() / NS_PER_MS;
    long max = (samplesNs.getMax() + NS_PER_MS - 1) / NS_PER_MS;
    String mean = String.format(Locale.ROOT, "%.2f", samplesNs.getAverage() / NS_PER_MS);
    long count = samplesNs.getCount();
    return switch (format) {
      case TYPED -> "min: %s, max: %s, avg: %s (%s samples)".formatted(min, max, mean, count);
      case RAW -> "%s %s %s %s".formatted(min, max, mean, count);
      case JSON ->
          "{\"min\": %s, \"max\": %s, \"avg\": %s, \"count\": %s}".formatted(min, max, mean, count);
    };
  }
}
