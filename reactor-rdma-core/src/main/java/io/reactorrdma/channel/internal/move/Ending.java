package io.reactorrdma.channel.internal.move;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.PromiseNotifier;
import io.reactorrdma.channel.internal.fallback.Sockets;
import io.reactorrdma.channel.internal.frames.Frames;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a moving stream ends. A half-close is a frame, since the socket must go on carrying others. A
 * close sends what was flushed, moves back to the socket, and ends that: so the kernel has every
 * byte that the peer may lack, as it has after the close of a plain socket. Owned by the loop.
 */
final class Ending {
  /** How long a closed stream's socket waits for the peer's end. */
  private static final int LINGER_SECONDS = 300;

  private final MovingStream stream;
  private final Channel channel;
  private final Outbound outbound;
  private final Runnable advance = this::advance;
  private boolean advanceDue;

  /** Set from a {@code shutdownOutput} on. */
  private volatile @Nullable ChannelPromise halfClose;

  private boolean endSent;
  private boolean closing;
  private @Nullable Future<?> timer;

  /** Why the socket takes no more writes. */
  private @Nullable Throwable broken;

  private boolean socketEnded;
  private boolean cutInFrame;
  private @Nullable Throwable readFailure;

  private boolean over;
  private @Nullable Throwable cause;

  /** Whether the kernel still holds the last bytes of an orderly close. */
  private boolean delivering;

  /** Whether the channel waits to be told that all is released. */
  private boolean owesReport;

  Ending(MovingStream stream) {
    this.stream = stream;
    this.channel = stream.channel;
    this.outbound = stream.outbound;
  }

  boolean isOver() {
    return over;
  }

  boolean isBroken() {
    return broken != null;
  }

  /** Any thread. */
  boolean isOutputShutdown() {
    return halfClose != null;
  }

  /** Returns whether the output has ended, and if so fails what has been flushed since. */
  boolean refusesWrites() {
    if (endSent) {
      outbound.failUnsent(new ChannelOutputShutdownException("Channel output shutdown"));
    }
    return endSent;
  }

  void shutdownOutput(ChannelPromise promise) {
    ChannelPromise first = halfClose;
    if (first == null) {
      first = channel.newPromise();
      halfClose = first;
      advanceLater();
    }
    PromiseNotifier.cascade(false, first, promise);
  }

  /** The socket's own output was shut down, before there were frames. */
  void noteOutputEnded() {
    halfClose = channel.newPromise().setSuccess();
    endSent = true;
  }

  /** Returns whether the channel must wait for a report. */
  boolean beginClose(boolean abort) {
    if (!over) {
      closing = true;
      stream.inbound.discard();
      stream.mover.stop();
      if (abort || !stream.isEstablished()) {
        if (abort) {
          stream.setSocketOption(ChannelOption.SO_LINGER, 0);
        }
        finish(null, false);
      } else if (stream.mover.leg == null && outbound.isAllOnSocket()) {
        finish(null, true);
      } else if (stream.later(this::startDraining)) { // Later, since a write may be the caller.
        owesReport = true;
        return true;
      } else {
        finish(null, false);
      }
    }
    owesReport = !isReleased();
    return owesReport;
  }

  private void startDraining() {
    boolean mayWait = !closeTimeout().isZero() && !channel.eventLoop().isShuttingDown();
    if (mayWait && !over) {
      restartTimeout();
    }
    advance();
    if (!mayWait) {
      finish(null, false);
      reportIfReleased();
    }
  }

  private Duration closeTimeout() {
    return stream.plan.settings().closeTimeout();
  }

  /** Gives the peer the whole timeout, at the start and whenever it has taken something. */
  private void restartTimeout() {
    stopTimer();
    timer =
        stream.schedule(
            closeTimeout(),
            () ->
                fail(
                    new RdmaException(
                        "Closed with writes unsent: %s took none for %d ms (closeTimeout)"
                            .formatted(stream.peer(), closeTimeout().toMillis()))));
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
  }

  void onProgress(boolean moved) {
    if (closing || (!endSent && halfClose != null)) {
      if (moved && timer != null && !over) {
        restartTimeout();
      }
      advanceLater();
    }
  }

  private void advanceLater() {
    if (!advanceDue && !over) {
      advanceDue = stream.later(advance);
    }
  }

  /** Takes the steps that are due. Never call it from inside a read or a write. */
  void advance() {
    advanceDue = false;
    if (over) {
      return;
    }
    if (socketEnded) {
      // The bytes that came before the end on a leg are in the inbox only once that has drained.
      if (stream.mover.leg == null) {
        finishWithSocket();
      }
      return;
    }
    ChannelPromise asked = halfClose;
    if (asked != null && !endSent && outbound.isEmpty()) {
      endSent = true;
      PromiseNotifier.cascade(false, outbound.send(Frames.end(outbound.endOffset())), asked);
      channel.pipeline().fireUserEventTriggered(ChannelOutputShutdownEvent.INSTANCE);
    }
    if (closing && outbound.isEmpty()) {
      stream.mover.leave(Frames.Why.CLOSING, null);
      if (outbound.isAllOnSocket()) {
        finish(null, true);
        reportIfReleased();
      }
    }
  }

  void onWriteFailed(Throwable failure) {
    if (broken != null || over) {
      return;
    }
    broken = failure;
    outbound.stop();
    if (failure instanceof IOException
        && stream.socket.isActive()
        && !stream.socket.isInputShutdown()) {
      stream.readSocket(true);
    } else {
      // Later, since the socket may be closing, and is then about to say so.
      stream.later(() -> onSocketEnded(failure instanceof IOException ? null : failure, false));
    }
  }

  void onSocketEnded(@Nullable Throwable failure, boolean insideFrame) {
    if (socketEnded || over) {
      return;
    }
    socketEnded = true;
    readFailure = failure;
    cutInFrame = insideFrame;
    outbound.stop();
    stream.mover.stop();
    stream.later(
        () -> {
          stream.mover.leave(Frames.Why.CLOSING, null);
          stream.mover.endLeg();
          advance();
        });
  }

  private void finishWithSocket() {
    boolean cutShort =
        stream.inbound.inbox.isCutShort() || (cutInFrame && !stream.isInputShutdown());
    stream.inbound.deliverRest();
    Throwable failure = readFailure;
    if (failure == null && cutShort) {
      failure =
          new RdmaException(
              "Connection reset by peer: %s has gone without an orderly close, so bytes may be missing"
                  .formatted(stream.peer()));
    }
    if (failure != null) {
      fail(failure);
      return;
    }
    finish(broken, false);
    stream.inbound.end();
    closeChannel();
  }

  void fail(Throwable failure) {
    if (over) {
      return;
    }
    finish(failure, false);
    if (!stream.isEstablished() && !closing) {
      stream.owner.ended(failure);
      return;
    }
    // Later, since a read or a write may be the caller.
    Runnable tell =
        () -> {
          if (channel.isActive()) {
            channel.pipeline().fireExceptionCaught(failure);
          }
          closeChannel();
        };
    if (!stream.later(tell)) {
      tell.run();
    }
  }

  /** The channel is inactive at once, so that no pool lends it while its leg is released. */
  private void closeChannel() {
    channel.unsafe().close(channel.unsafe().voidPromise());
    reportIfReleased();
  }

  private void finish(@Nullable Throwable failure, boolean inOrder) {
    if (over) {
      return;
    }
    over = true;
    cause = failure;
    stopTimer();
    stream.stopGreeting();
    stream.inbound.inbox.discard();
    outbound.stop();
    stream.mover.stop();
    if (inOrder) {
      // The peer ends the leg, or else a timer does.
      Future<?> delivered = Linger.close(stream.socket, LINGER_SECONDS, closeTimeout());
      delivering = !delivered.isDone();
      if (delivering) {
        delivered.addListener(done -> onDelivered());
      }
    } else {
      stream.mover.endLeg();
      Sockets.close(stream.socket);
    }
    if (halfClose != null && !endSent) {
      halfClose.tryFailure(failure != null ? failure : new ClosedChannelException());
    }
  }

  private void onDelivered() {
    delivering = false;
    reportIfReleased();
  }

  private boolean isReleased() {
    return !delivering && stream.mover.isReleased();
  }

  void reportIfReleased() {
    if (over && owesReport && isReleased()) {
      owesReport = false;
      if (cause != null) {
        outbound.failUnsent(cause);
      }
      stream.owner.ended(null);
    }
  }

  /** The channel has closed, by force if it has not begun to. */
  void close() {
    finish(null, false);
  }
}
