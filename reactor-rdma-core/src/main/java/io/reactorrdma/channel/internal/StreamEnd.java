package io.reactorrdma.channel.internal;

import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.wire.StreamProtocol;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The end of a stream. A close first sends what was flushed, tells one of our own ends that this
 * was all, and waits until the peer's device has it. However the connection ends, the last bytes
 * are then delivered, the memory is released, and the channel is told why. Owned by the loop.
 */
final class StreamEnd {
  /** libvalkey looks for a disconnect before it looks for a reply, so it is given time to read. */
  private static final Duration LINGER = Duration.ofMillis(100);

  private final ByteStream stream;
  private final RcConnection connection;
  private final StreamProtocol protocol;
  private final @Nullable BulkLane lane;
  private final StreamReader reader;
  private final StreamWriter writer;
  private boolean established;

  // Until the connection ends.
  private @Nullable Future<?> timer;
  private boolean closing;
  private boolean lingering;
  private boolean owesEnd;
  private boolean shutDown;

  // After that.
  private boolean awaitsLastRead;
  private boolean holdsRing;
  private @Nullable IOException firstCause;

  /** Set while the first queue pair is destroyed, and the end has not been reported. */
  private @Nullable Runnable report;

  StreamEnd(
      ByteStream stream,
      StreamProtocol protocol,
      @Nullable BulkLane lane,
      StreamReader reader,
      StreamWriter writer) {
    this.stream = stream;
    this.connection = stream.connection;
    this.protocol = protocol;
    this.lane = lane;
    this.reader = reader;
    this.writer = writer;
  }

  /** Returns false if a close has waited for this, and now goes on. */
  boolean onEstablished() {
    established = true;
    if (closing) {
      beginClose(false);
    }
    return !closing;
  }

  void beginClose(boolean abort) {
    closing = true;
    reader.discardFromNowOn();
    boolean mayWait = !connection.loop().isShuttingDown();
    if (!abort && stream.isServer() && connection.isHandshaking() && mayWait) {
      return; // The client may count itself connected already, so the close goes on once we do.
    } else if (abort || !connection.isEstablished()) {
      connection.end(null);
    } else if (mayWait && !stream.settings.closeTimeout().isZero()) {
      hurry();
      restartTimeout();
      // Later, since this may be a call from inside a read or a write.
      connection.later(stream::afterCompletions);
    } else {
      endInOrderIfEmpty();
      connection.end(null);
    }
  }

  private void hurry() {
    protocol.hurry();
    // As with a socket, a peer whose bytes were left unread learns of that by a reset.
    owesEnd = protocol.usesEnd() && !reader.hasUnread();
  }

  /** As with a socket, a stream that holds nothing back ends in order. */
  private void endInOrderIfEmpty() {
    if (writer.isEmpty()) {
      hurry();
      drain(false);
    }
  }

  /** The loop or the library is about to end the connection. */
  void onShutdown() {
    shutDown = true;
    if (!closing) {
      endInOrderIfEmpty();
    }
  }

  /**
   * Goes on with a close, if there is one. {@code moved} says that the peer has taken something.
   */
  void afterFlush(boolean moved) {
    if (!closing || lingering || !connection.isEstablished()) {
      return;
    }
    if (moved) {
      restartTimeout();
    }
    if (writer.isEmpty()) {
      drain(protocol.awaitsReader());
    }
  }

  /** Takes the next step of a close, now that the channel's queue is empty. */
  private void drain(boolean awaitsReader) {
    if (lane != null && lane.holdsData()) {
      return;
    }
    owesEnd = owesEnd && !protocol.sendEnd();
    if (owesEnd) {
      return;
    }
    if (protocol.holdsData()) {
      if (protocol.hasUnsignalled()) {
        protocol.probe();
      }
    } else if (awaitsReader && !protocol.usesEnd() && connection.provider() != RdmaProvider.shm()) {
      lingering = true;
      endAfter(LINGER, () -> null);
    } else {
      connection.end(null);
    }
  }

  /** Gives the peer the whole timeout, at the start and whenever it has taken something. */
  private void restartTimeout() {
    Duration timeout = stream.settings.closeTimeout();
    endAfter(
        timeout,
        () ->
            new RdmaException(
                "Closed with writes unsent: %s took none for %d ms (closeTimeout)"
                    .formatted(protocol.peer(), timeout.toMillis())));
  }

  private void endAfter(Duration delay, Supplier<@Nullable IOException> cause) {
    cancelTimer();
    Runnable end = () -> connection.end(cause.get());
    timer = connection.loop().schedule(end, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  /**
   * Closes the channel as soon as its last byte has been delivered. Releasing the queue pair takes
   * milliseconds, during which a pool would lend an active channel for a request that must fail.
   */
  void onPeerEnded() {
    connection.end(null);
    if (stream.leg != null) {
      return;
    }
    reader.readRest();
    if (!closing && !reader.hasUnread() && (lane == null || lane.nextPlace() == Long.MAX_VALUE)) {
      stream.channel.unsafe().close(stream.channel.unsafe().voidPromise());
    }
  }

  void onDrained(@Nullable IOException cause) {
    awaitsLastRead = true;
    firstCause = protocol.violation() != null ? protocol.violation() : cause;
    protocol.stop();
    cancelTimer();
    if (lane != null) {
      // The last read waits for the lane, and a shutdown meanwhile must not free the receive ring.
      holdsRing = protocol.memory.ringLease.acquire();
      lane.end(cause);
    }
    release();
  }

  void onClosed(@Nullable IOException cause) {
    protocol.memory.sendArea.release();
    report =
        () -> {
          IOException explained = explain(cause);
          if (established && closing && explained != null) {
            writer.failUnsent(explained);
          }
          stream.report(explained);
        };
    release();
  }

  /**
   * Takes the steps that are due once the connection has ended. Each waits for both queue pairs.
   */
  void release() {
    if (awaitsLastRead && (lane == null || lane.isDrained())) {
      awaitsLastRead = false;
      readLast();
    }
    Runnable due = report;
    if (due != null && (lane == null || lane.isClosed())) {
      report = null;
      due.run();
    }
  }

  private void readLast() {
    try {
      if (stream.leg != null) {
        stream.leg.onDrained(firstCause);
        return;
      }
      reader.readRest();
      if (lane != null) {
        writer.removeFinished();
      }
    } catch (Throwable e) {
      stream.channel.pipeline().fireExceptionCaught(e);
    } finally {
      reader.close();
      writer.close();
      connection.registrar().closeLeases();
      if (holdsRing) {
        protocol.memory.ringLease.release();
      }
    }
  }

  /** A disconnect looks the same after a close, an abort and a crash. Only End tells them apart. */
  private @Nullable IOException explain(@Nullable IOException cause) {
    if (protocol.violation() != null) {
      return protocol.violation();
    } else if (cause == null
        && established
        && protocol.usesEnd()
        && !protocol.peerEnded()
        && !closing
        && !shutDown
        && !connection.loop().isShuttingDown()) {
      return new RdmaException(
          "Connection reset by peer: %s has gone without an orderly close, so bytes may be missing"
              .formatted(protocol.peer()));
    }
    return cause;
  }
}
