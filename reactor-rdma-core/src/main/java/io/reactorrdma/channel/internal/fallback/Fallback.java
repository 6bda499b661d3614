package io.reactorrdma.channel.internal.fallback;

import io.netty.channel.ConnectTimeoutException;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ways in which mode {@code AUTO} ends up on TCP, and how often each has. Thread-safe. */
public enum Fallback {
  /** A server has no RDMA listener that other hosts can reach, or has lost it. */
  SERVER_UNAVAILABLE,
  /** This host has no usable device, or no memory to register. */
  CLIENT_UNAVAILABLE,
  /** No device has a route to the server. */
  CLIENT_UNREACHABLE,
  /** Nothing listens on the RDMA port. */
  CLIENT_REFUSED,
  /** The server answered, and said no. */
  CLIENT_REJECTED,
  /** The deadline passed. */
  CLIENT_TIMEOUT;

  /** How long mode AUTO waits for RDMA, unless it is told. */
  public static final Duration DEFAULT_DEADLINE = Duration.ofSeconds(3);

  private static final Logger log = LoggerFactory.getLogger("io.reactorrdma.fallback");

  @SuppressWarnings("ImmutableEnumChecker") // The count is the process's, as the constant is.
  private final AtomicLong count = new AtomicLong();

  /** Returns the deadline, having checked that it can work. */
  public static Duration checkDeadline(Duration deadline) {
    if (deadline.compareTo(Duration.ofMillis(1)) < 0
        || deadline.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(
          "fallbackAfter must be from 1 ms to 1 day, not " + deadline);
    }
    return deadline;
  }

  /** Returns the fallback for what an RDMA channel's connect failed with. */
  public static Fallback ofConnectFailure(Throwable failure) {
    if (failure instanceof ConnectTimeoutException) {
      return CLIENT_TIMEOUT;
    } else if (failure instanceof ConnectionRejectedException) {
      return CLIENT_REJECTED;
    } else if (failure instanceof ConnectException) {
      return CLIENT_REFUSED;
    }
    return failure instanceof NoRouteToHostException ? CLIENT_UNREACHABLE : CLIENT_UNAVAILABLE;
  }

  /** Counts and logs one. */
  public void record(String subject, String why) {
    count.incrementAndGet();
    log.warn("{} falls back to TCP ({}): {}", subject, reason(), why);
  }

  public long count() {
    return count.get();
  }

  /** Returns {@code server} or {@code client}. */
  public String side() {
    return name().substring(0, name().indexOf('_')).toLowerCase(Locale.ROOT);
  }

  public String reason() {
    return name().substring(name().indexOf('_') + 1).toLowerCase(Locale.ROOT);
  }
}
