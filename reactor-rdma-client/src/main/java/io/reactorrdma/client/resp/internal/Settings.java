package io.reactorrdma.client.resp.internal;

import io.reactorrdma.resp.RespVersion;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a client's builder collected. Immutable. */
public record Settings(
    RespVersion version,
    String user,
    @Nullable String password,
    @Nullable String name,
    int database,
    Duration timeout,
    int maxPending,
    int maxRetries,
    int maxDedicatedConnections,
    int maxBufferedMessages,
    Duration minBackoff,
    Duration maxBackoff) {
  /** All of a client logs under the name of its public class. */
  public static final Logger log = LoggerFactory.getLogger("io.reactorrdma.client.resp.RespClient");

  /** Doubles with each failure, less up to a half at random so that clients do not move as one. */
  public Duration backoff(int failures) {
    double ns = minBackoff.toNanos() * Math.pow(2, failures - 1.0);
    double capped = Math.min(ns, (double) maxBackoff.toNanos());
    return Duration.ofNanos(
        failures == 0 ? 0 : (long) (capped * ThreadLocalRandom.current().nextDouble(0.5, 1)));
  }

  public RejectedExecutionException tooManyPending() {
    return new RejectedExecutionException(
        maxPending
            + " commands are already pending, so this one was not sent; send fewer at once"
            + " (as flatMap's concurrency does), or raise maxPending");
  }

  /** Leaves the password out. */
  @Override
  public String toString() {
    return "Settings for " + user;
  }
}
