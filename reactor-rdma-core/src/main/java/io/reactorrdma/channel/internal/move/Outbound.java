package io.reactorrdma.channel.internal.move;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.netty.util.concurrent.Future;
import io.reactorrdma.channel.internal.FileReader;
import io.reactorrdma.channel.internal.Leg;
import io.reactorrdma.channel.internal.frames.Frames;
import io.reactorrdma.connection.internal.pool.PoolAllocator;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sends a moving stream's flushed messages, in frames on the socket or else through a leg. On
 * either path a message stays in the channel's queue until the path has finished with it, so the
 * other can go on from the queue's front. Owned by the loop.
 */
final class Outbound implements ChannelOutboundBuffer.MessageProcessor {
  /** The socket has one frame at a time, so a move waits for no more than this. */
  private static final int MOST_FRAME_BYTES = 1 << 20;

  private static final int MOST_PARTS = 1000;

  /** Copying a frame of up to this size costs less than handing the socket its parts. */
  private static final int MOST_COPIED_BYTES = 2048;

  private final MovingStream stream;
  private final Channel socket;
  private final ChannelOutboundBuffer queue;
  private final ChannelFutureListener onFrameSent = this::onFrameSent;
  private final ChannelFutureListener onPartSent = this::onPartSent;
  private final List<ByteBuf> parts = new ArrayList<>(4);

  /**
   * The offset after the last byte that the socket was given or, on a leg, of the leg's first byte.
   */
  private long offset;

  /** How many bytes the leg has taken. */
  private long legBytes;

  /** The offset up to which the peer may have bytes from the last leg. The next begins after it. */
  private long highWater;

  private @Nullable Leg leg;
  private @Nullable Leg nextLeg;
  private @Nullable FileReader file;

  /** The bytes in the frame that the socket has. */
  private int frameBytes;

  /** How many writes the socket has not finished, those before the answer included. */
  private int unfinished;

  private boolean flushing;
  private boolean stopped;

  Outbound(MovingStream stream) {
    this.stream = stream;
    this.socket = stream.socket;
    this.queue = stream.channel.unsafe().outboundBuffer();
  }

  /** Leaves the queue alone until the returned task is run. */
  Runnable pause() {
    unfinished++;
    return () -> {
      unfinished--;
      flush();
    };
  }

  /** Returns whether all that was flushed has been taken, by either path. */
  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Returns whether the kernel has every byte that the peer may lack. */
  boolean isAllOnSocket() {
    return queue.isEmpty() && leg == null && unfinished == 0;
  }

  /** Returns the offset after the last byte, once the queue is empty. */
  long endOffset() {
    return offset + legBytes;
  }

  void countOnLeg(long bytes) {
    legBytes += bytes;
  }

  /** Sends something that is not in the queue, after the frames that the socket has. */
  ChannelFuture send(ByteBuf frame) {
    unfinished++;
    return socket.writeAndFlush(frame).addListener(this::onControlSent);
  }

  private void onControlSent(Future<?> result) {
    unfinished--;
    if (result.isSuccess()) {
      stream.later(this::flush); // Not now, since the caller may be half-way through a move.
    } else {
      stream.onWriteFailed(result.cause());
    }
  }

  void flush() {
    if (leg != null) {
      leg.flush();
    } else if (!flushing) { // Else a write's listener calls, and the loop will find what it added.
      flushOnSocket();
    }
  }

  private void flushOnSocket() {
    flushing = true;
    try {
      int roundsLeft = stream.channel.config().getWriteSpinCount();
      while (unfinished == 0 && !stopped && !switchToLeg() && !queue.isEmpty() && sendSome()) {
        if (--roundsLeft == 0) { // A writer that always has more must not keep the loop.
          stream.later(this::flush);
          break;
        }
      }
    } catch (Throwable e) {
      stream.fail(e);
    } finally {
      parts.clear();
      flushing = false;
    }
    if (leg != null) {
      leg.flush();
    }
    stream.onProgress(false);
  }

  /** Moves onto a leg, as soon as the socket has finished its frame. */
  void moveOnto(Leg next) {
    nextLeg = next;
    flush();
  }

  private boolean switchToLeg() {
    Leg next = nextLeg;
    if (next == null || offset < highWater) {
      return false;
    }
    nextLeg = null;
    leg = next;
    send(Frames.onto(offset));
    next.startWriting(file);
    file = null;
    return true;
  }

  /** Leaves the leg, tells the peer so, and sends again what the peer may lack. */
  void moveBack(Frames.Why why) {
    nextLeg = null;
    byte[] resend = {};
    if (leg != null) {
      Leg.Rest rest = leg.stopWriting();
      leg = null;
      highWater = offset + rest.taken();
      offset += rest.finished();
      legBytes = 0;
      resend = rest.resend();
      file = rest.file();
    }
    if (stopped) {
      stop();
      return;
    }
    if (file != null) {
      file.onRead(this::flush);
    }
    send(Frames.back(offset - resend.length, why));
    for (int at = 0; at < resend.length; at += MOST_FRAME_BYTES) {
      int length = Math.min(resend.length - at, MOST_FRAME_BYTES);
      send(header(length, length).writeBytes(resend, at, length));
    }
  }

  private ByteBuf header(int length, int room) {
    return Frames.dataHeader(
        PoolAllocator.forCopies(socket.alloc()).ioBuffer(Frames.HEADER_BYTES + room), length);
  }

  /** Returns whether anything has moved. */
  private boolean sendSome() throws Exception {
    frameBytes = 0;
    if (queue.current() instanceof FileRegion region) {
      if (!takeFromFile(region)) {
        return finishFile();
      }
    } else {
      queue.forEachFlushedMessage(this);
    }
    if (frameBytes == 0) {
      queue.removeBytes(0);
    } else {
      sendFrame();
    }
    return true;
  }

  private boolean takeFromFile(FileRegion region) throws IOException {
    if (file == null) {
      file = new FileReader(region, stream.channel, this::flush);
    }
    ByteBuf next = file.next();
    if (next != null) {
      processMessage(next);
    }
    return next != null;
  }

  private boolean finishFile() {
    boolean done = requireNonNull(file).isDone();
    if (done) {
      file = null;
      queue.remove();
    }
    return done;
  }

  @Override
  public boolean processMessage(Object message) {
    if (!(message instanceof ByteBuf buffer)) {
      return false;
    }
    if (buffer.isReadable()) {
      parts.add(buffer);
      frameBytes += Math.min(buffer.readableBytes(), MOST_FRAME_BYTES - frameBytes);
    }
    return frameBytes < MOST_FRAME_BYTES && parts.size() < MOST_PARTS;
  }

  private void sendFrame() {
    boolean copies = frameBytes <= MOST_COPIED_BYTES;
    ByteBuf last = header(frameBytes, copies ? frameBytes : 0);
    int left = frameBytes;
    for (int i = 0; i < parts.size(); i++) {
      ByteBuf part = parts.get(i);
      int length = Math.min(part.readableBytes(), left);
      left -= length;
      if (copies) {
        last.writeBytes(part, part.readerIndex(), length);
      } else {
        socket.write(last).addListener(onPartSent);
        last = part.retainedSlice(part.readerIndex(), length);
      }
    }
    parts.clear();
    offset += frameBytes;
    unfinished++;
    socket.writeAndFlush(last).addListener(onFrameSent);
  }

  private void onPartSent(ChannelFuture result) {
    if (!result.isSuccess()) {
      stream.onWriteFailed(result.cause());
    }
  }

  private void onFrameSent(ChannelFuture result) {
    onPartSent(result);
    if (stopped) {
      return;
    }
    stream.mover.count(frameBytes);
    // The count falls last, since a write's listener may flush.
    if (file == null) {
      removeSent();
    } else {
      file.skip(frameBytes);
      queue.progress(frameBytes);
    }
    unfinished--;
    stream.onProgress(true);
    flush();
  }

  /** One write at a time, since a listener that closes the channel empties the queue. */
  private void removeSent() {
    int left = frameBytes;
    while (left > 0 && !stopped) {
      int length = Math.min(left, ((ByteBuf) queue.current()).readableBytes());
      left -= length;
      queue.removeBytes(length);
    }
  }

  /** Takes nothing more from the queue. */
  void stop() {
    stopped = true;
    nextLeg = null;
    if (file != null) {
      file.close();
      file = null;
    }
  }

  /** Fails the flushed writes, which no path may be using. */
  void failUnsent(Throwable cause) {
    while (queue.remove(cause)) {}
  }
}
