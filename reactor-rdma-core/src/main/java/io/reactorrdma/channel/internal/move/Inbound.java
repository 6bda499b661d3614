package io.reactorrdma.channel.internal.move;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.reactorrdma.channel.internal.Leg;

/**
 * Delivers what is in a moving stream's {@link Inbox}, as far as there is demand. The socket is
 * read whenever the inbox is empty, so control frames are heard without demand, and the inbox holds
 * at most one read of the socket and what one leg has left. Owned by the loop.
 */
final class Inbound {
  final Inbox inbox = new Inbox();
  private final MovingStream stream;
  private final Channel channel;
  private final Runnable deliver = this::deliver;
  private boolean delivering;

  /** Whether the pipeline has had a read, and not yet its completion. */
  private boolean inBurst;

  /** Whether nothing more will come, so that demand no longer counts, as with a socket on epoll. */
  private boolean last;

  private volatile boolean ended;

  Inbound(MovingStream stream) {
    this.stream = stream;
    this.channel = stream.channel;
  }

  /** Any thread. */
  boolean isEnded() {
    return ended;
  }

  /** Returns whether a leg's bytes are the next. */
  boolean isLegsTurn() {
    return inbox.isOnLeg() && inbox.isEmpty() && !delivering && !inBurst;
  }

  /** Reads, but not from inside the caller, who may be half-way through handling the last read. */
  void requestRead() {
    if (inbox.isEmpty()) {
      offerLegItsTurn();
    } else {
      stream.later(deliver);
    }
  }

  private void offerLegItsTurn() {
    Leg leg = stream.mover.leg;
    if (leg != null && inbox.isOnLeg()) {
      leg.requestRead();
    }
  }

  /** The socket has had one read, and may have more before {@link #deliver}. */
  void afterSocketRead() {
    pump();
    if (!inbox.isEmpty() && stream.heedsDemand()) {
      stream.readSocket(false);
    }
  }

  private void pump() {
    if (delivering) {
      return;
    }
    delivering = true;
    try {
      for (ByteBuf next; isWanted() && (next = inbox.poll()) != null; ) {
        inBurst = true;
        channel.pipeline().fireChannelRead(next);
      }
    } finally {
      delivering = false;
    }
  }

  private boolean isWanted() {
    return !inbox.isEmpty()
        && channel.isActive()
        && (stream.owner.takeDemand() || last || (inBurst && channel.config().isAutoRead()));
  }

  /** Delivers what has been asked for, and completes the burst. */
  void deliver() {
    if (delivering) {
      return;
    }
    for (pump(); inBurst; pump()) {
      inBurst = false;
      channel.pipeline().fireChannelReadComplete();
    }
    if (inbox.isEmpty()) {
      stream.readSocket(true);
      offerLegItsTurn();
      checkForEnd();
    }
  }

  void deliverRest() {
    last = true;
    deliver();
  }

  void checkForEnd() {
    if (inbox.isAtEnd()) {
      end();
    }
  }

  /** Ends the input as a socket does: with two events if half-closure is allowed, or a close. */
  void end() {
    if (ended || !channel.isActive()) {
      return;
    }
    ended = true;
    if (channel.config().getOption(ChannelOption.ALLOW_HALF_CLOSURE)) {
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    } else {
      channel.unsafe().close(channel.unsafe().voidPromise());
    }
  }

  /** Drops all input, so that two channels that close together do not wait for each other. */
  void discard() {
    inbox.discard();
    stream.readSocket(true);
    Leg leg = stream.mover.leg;
    if (leg != null) {
      leg.discardInput();
    }
  }
}
