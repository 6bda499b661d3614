package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.Run;
import io.reactorrdma.channel.internal.wire.StreamProtocol;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.internal.counters.Count;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Moves a channel's flushed messages into its stream: small ones gathered into the receive ring,
 * and runs of large ones to the bulk lane. A message stays in the channel's queue, and its promise
 * open, until nothing reads its buffer any more. Owned by the loop.
 */
final class StreamWriter implements ChannelOutboundBuffer.MessageProcessor {
  /** The most messages that are looked at for one run. */
  private static final int MOST_PARTS = 1024;

  private final ByteStream stream;
  private final RcConnection connection;
  private final StreamProtocol protocol;
  private final ChannelOutboundBuffer queue;
  private final @Nullable BulkLane lane;
  private final Run run = new Run();
  private @Nullable FileReader file;

  /** How many bytes the stream has taken. */
  private long position;

  /** How many of those are still in the queue, at its front. */
  private long ahead;

  /**
   * How many of those the channel's writability leaves out, as it would bytes that a socket has
   * taken.
   */
  private long discounted;

  /** Whether the lane has taken only the first part of a run. */
  private boolean runGoesOn;

  // For one pass over the queue.
  private long skip;
  private int gap;

  private boolean writing;

  /** Set on a leg, as {@link #kept} is. */
  private final Leg.@Nullable Listener leg;

  private final @Nullable KeptBytes kept;

  /** A leg has the channel's queue only from {@link #start} to {@link #stop}. */
  private boolean hasQueue;

  StreamWriter(ByteStream stream, StreamProtocol protocol, @Nullable BulkLane lane) {
    this.stream = stream;
    this.connection = stream.connection;
    this.protocol = protocol;
    this.queue = stream.channel.unsafe().outboundBuffer();
    this.lane = lane;
    this.leg = stream.leg == null ? null : stream.leg.listener;
    this.kept = leg == null ? null : new KeptBytes();
    this.hasQueue = leg == null;
  }

  void start(@Nullable FileReader begun) {
    hasQueue = true;
    file = begun;
    if (begun != null) {
      begun.onRead(this::resume);
    }
  }

  private void resume() {
    connection.guard(stream::flush);
  }

  boolean holdsWrites() {
    return Math.min(ahead, held()) > 0;
  }

  /** Returns how many of the last bytes that were taken must stay in the queue. */
  private long held() {
    return lane == null ? 0 : Math.max(0, position - lane.heldFrom());
  }

  /** Gives the queue back, with its front at the first byte that is not finished. */
  Leg.Rest stop() {
    hasQueue = false;
    long finished = Math.max(0, ahead - held());
    long front = position - ahead + finished;
    byte[] resend = requireNonNull(kept).before(front, protocol.unconfirmed());
    FileReader begun = file;
    file = null;
    ahead = 0;
    discount(0);
    if (begun != null) {
      begun.skip((int) finished);
      queue.progress(finished);
    } else if (finished > 0) {
      queue.removeBytes(finished);
    }
    return new Leg.Rest(front, position, resend, begun);
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /**
   * Sends what credit and slots allow, and returns whether anything has moved. The rest waits in
   * the queue, which governs writability.
   */
  boolean flush() {
    if (writing) {
      return false; // Called by a write's listener. The loop below will find what it added.
    }
    writing = true;
    boolean moved = false;
    long before = position;
    try {
      while (hasQueue && !queue.isEmpty() && connection.isEstablished() && writeSome()) {
        moved = true;
      }
      protocol.post();
    } catch (Throwable e) {
      // Part of a message may have gone, so the stream cannot go on.
      connection.end(e instanceof IOException io ? io : new RdmaException("Cannot write: " + e, e));
      if (leg == null) {
        queue.remove(e);
      } else {
        leg.onWriteFailed(e);
      }
    } finally {
      writing = false;
    }
    if (leg != null && moved) {
      leg.onWritten(position - before);
    }
    return moved;
  }

  /** Returns whether anything has moved. Listeners run only after the post. */
  private boolean writeSome() throws Exception {
    if (queue.current() instanceof FileRegion region) {
      return writeFile(region);
    }
    if (ahead == 0
        && queue.size() == 1
        && queue.current() instanceof ByteBuf only
        && isSmall(only)) {
      return writeAlone(only);
    }
    long before = position;
    skip = ahead;
    try {
      queue.forEachFlushedMessage(this);
      if (lane != null && run.bytes() > 0) {
        run.dropTail(lane.leastPart());
        writeRun(lane);
      }
    } finally {
      run.clear();
      protocol.postWritten();
    }
    ahead += position - before;
    return removeFinished() || position > before;
  }

  private boolean isSmall(ByteBuf message) {
    return !runGoesOn && (lane == null || message.readableBytes() < lane.leastPart());
  }

  /** The path of a request or a reply, which needs no pass over the queue. */
  private boolean writeAlone(ByteBuf message) {
    int length = message.readableBytes();
    int written = write(message, message.readerIndex(), length);
    protocol.postWritten();
    position += written;
    queue.removeBytes(written);
    return written > 0 || length == 0;
  }

  @Override
  public boolean processMessage(Object message) {
    if (!(message instanceof ByteBuf buffer)) {
      return false;
    }
    int skipped = (int) Math.min(skip, buffer.readableBytes());
    int index = buffer.readerIndex() + skipped;
    int length = buffer.readableBytes() - skipped;
    skip -= skipped;
    if (length == 0) {
      return true;
    }
    if (lane == null || (length < lane.leastPart() && !runGoesOn && run.bytes() == 0)) {
      return copy(buffer, index, length);
    }
    // Small messages between large ones, such as the headers of frames, stay in the run.
    gap = length < lane.leastPart() && run.bytes() > 0 ? gap + length : 0;
    run.add(buffer, index, length);
    return gap < lane.leastPart()
        && run.parts() < MOST_PARTS
        && (gap > 0 || run.bytes() < lane.usefulRun());
  }

  /** Returns whether the receive ring has taken all of it. */
  private boolean copy(ByteBuf buffer, int index, int length) {
    int written = write(buffer, index, length);
    position += written;
    return written == length;
  }

  private int write(ByteBuf buffer, int index, int length) {
    int written = protocol.write(buffer, index, length);
    if (kept != null) {
      kept.add(buffer, index, written, protocol.unconfirmed());
    }
    return written;
  }

  private void writeRun(BulkLane to) {
    boolean large = runGoesOn || run.bytes() >= to.leastRun();
    if (large) {
      protocol.postWritten();
      long sent = to.send(run, position);
      if (sent != BulkLane.USE_RING) {
        if (kept != null && sent > 0) {
          kept.addLane(position, sent, position - held());
        }
        position += sent;
        runGoesOn = sent > 0 ? run.bytes() > 0 : runGoesOn;
        return;
      }
    }
    runGoesOn = false;
    long before = position;
    for (Run.Part part;
        (part = run.poll()) != null && copy(part.buffer(), part.index(), part.length()); ) {}
    to.noteCopied(large ? position - before : 0);
  }

  /** Completes the writes that the device has finished with, and returns whether there were any. */
  boolean removeFinished() {
    if (file != null) {
      return false;
    }
    long held = held();
    if (held == 0) {
      long bytes = ahead;
      boolean any = bytes > 0 || (queue.current() instanceof ByteBuf first && !first.isReadable());
      ahead = 0;
      discount(0);
      queue.removeBytes(bytes);
      return any;
    }
    boolean any = false;
    while (queue.current() instanceof ByteBuf first && first.readableBytes() <= ahead - held) {
      int length = first.readableBytes();
      ahead -= length;
      // Before the removal, so that the channel never seems to have room that it has not.
      discount(Math.max(0, discounted - length));
      queue.progress(length);
      queue.remove();
      any = true;
    }
    discount(ahead);
    return any;
  }

  private void discount(long bytes) {
    if (bytes != discounted) {
      stream.owner.changePendingBytes(discounted - bytes);
      discounted = bytes;
    }
  }

  /** A file is begun only at the front of the queue, when all before it has been finished. */
  private boolean writeFile(FileRegion region) throws IOException {
    if (file == null) {
      file = new FileReader(region, stream.channel, this::resume);
    }
    // A leg keeps a file's bytes as it keeps a message's, until the peer has confirmed them.
    int finished = (int) (kept == null ? ahead : ahead - held());
    if (finished > 0) {
      ahead -= finished;
      file.skip(finished);
      queue.progress(finished);
    }
    ByteBuf buffer = file.next();
    if (buffer == null) {
      if (!file.isDone() || held() > 0) {
        return finished > 0;
      }
      file = null;
      queue.remove();
      return true;
    }
    long before = position;
    int index = buffer.readerIndex() + (int) ahead;
    int length = buffer.writerIndex() - index;
    try {
      if (lane == null) {
        copy(buffer, index, length);
      } else if (length > 0) {
        run.add(buffer, index, length);
        writeRun(lane);
      }
    } finally {
      run.clear();
      protocol.postWritten();
    }
    ahead += position - before;
    connection.tally().add(Count.BYTES_COPIED_OUT, position - before);
    return finished > 0 || position > before;
  }

  /** Fails the writes that a close could not send. */
  void failUnsent(IOException cause) {
    while (queue.remove(cause)) {}
  }

  /** The stream has ended. */
  void close() {
    if (file != null) {
      file.close();
    }
  }
}
