package io.reactorrdma.channel.internal;

import io.netty.util.NetUtil;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A close that first sends what was flushed, tells one of our own ends that this was all, and waits
 * until the peer's device has it. Owned by the loop.
 */
final class DrainingClose {
  /** libvalkey looks for a disconnect before it looks for a reply, so it is given time to read. */
  private static final long LINGER_MS = 100;

  private final RcConnection connection;
  private final StreamProtocol protocol;
  private final Duration timeout;
  private @Nullable Future<?> timer;
  private boolean lingering;
  private boolean owesEnd;

  /**
   * @param orderly false if the peer is to see a reset after the last byte
   */
  DrainingClose(
      RcConnection connection, StreamProtocol protocol, Duration timeout, boolean orderly) {
    this.owesEnd = orderly && protocol.usesEnd();
    this.connection = connection;
    this.protocol = protocol;
    this.timeout = timeout;
  }

  /** Gives the peer the whole timeout, at the start and whenever it has taken something. */
  void restartTimeout() {
    endAfter(
        timeout.toNanos(),
        () ->
            new RdmaException(
                "Closed with writes unsent: %s took none for %d ms (closeTimeout)"
                    .formatted(
                        NetUtil.toSocketAddressString(connection.remoteAddress()),
                        timeout.toMillis())));
  }

  /**
   * Goes on, now that the channel's queue is empty.
   *
   * @param awaitsReader whether the last bytes were written just now, and have had no answer
   */
  void proceed(boolean awaitsReader) {
    BulkLane lane = protocol.lane();
    if (lingering || (lane != null && lane.holdsData())) {
      return;
    }
    owesEnd = owesEnd && !protocol.sendEnd();
    if (owesEnd) {
      return;
    }
    if (protocol.holdsData()) {
      if (protocol.needsProbe()) {
        protocol.probe();
      }
    } else if (awaitsReader && !protocol.usesEnd() && connection.provider() != RdmaProvider.shm()) {
      lingering = true;
      endAfter(TimeUnit.MILLISECONDS.toNanos(LINGER_MS), () -> null);
    } else {
      connection.end(null);
    }
  }

  private void endAfter(long delayNs, Supplier<@Nullable IOException> cause) {
    cancel();
    timer =
        connection
            .loop()
            .schedule(() -> connection.end(cause.get()), delayNs, TimeUnit.NANOSECONDS);
  }

  void cancel() {
    if (timer != null) {
      timer.cancel(false);
    }
  }
}
