package io.reactorrdma.channel.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.reactorrdma.channel.internal.bulk.BulkLane;
import io.reactorrdma.channel.internal.bulk.Run;
import io.reactorrdma.connection.internal.RcConnection;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Moves a channel's flushed messages into its stream: small ones gathered into the window, and runs
 * of large ones to the bulk lane. A message stays in the channel's queue, and its promise open,
 * until nothing reads its buffer any more. Owned by the loop.
 */
final class StreamWriter implements ChannelOutboundBuffer.MessageProcessor {
  /** The most messages that are looked at for one run. */
  private static final int MOST_PARTS = 1024;

  private final Channel channel;
  private final RcConnection connection;
  private final StreamProtocol protocol;
  private final ChannelOutboundBuffer queue;
  private final @Nullable BulkLane lane;
  private final ByteStream.Owner owner;
  private final Runnable resume;

  /** Made at the first large write. */
  private @Nullable Run run;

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
  private boolean wrote;

  /** {@code resume} is called on the loop when a file has been read. */
  StreamWriter(
      Channel channel,
      ChannelOutboundBuffer queue,
      RcConnection connection,
      StreamProtocol protocol,
      ByteStream.Owner owner,
      Runnable resume) {
    this.channel = channel;
    this.queue = queue;
    this.connection = connection;
    this.protocol = protocol;
    this.lane = protocol.lane();
    this.owner = owner;
    this.resume = resume;
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Returns whether any bytes were sent since the last call. */
  boolean takeWrote() {
    boolean was = wrote;
    wrote = false;
    return was;
  }

  /** Sends what credit and slots allow; the rest waits in the queue, which governs writability. */
  void flush() throws Exception {
    if (writing) {
      return; // Called by a write's listener. The loop below will find what it added.
    }
    writing = true;
    try {
      while (!queue.isEmpty() && connection.isEstablished() && writeSome()) {}
      protocol.post();
    } finally {
      writing = false;
    }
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
      if (run != null && run.bytes() > 0) {
        run.dropTail(requireNonNull(lane).leastPart());
        writeRun(run, lane);
      }
    } finally {
      if (run != null) {
        run.clear();
      }
      protocol.post();
    }
    ahead += position - before;
    wrote |= position > before;
    return removeFinished() || position > before;
  }

  private boolean isSmall(ByteBuf message) {
    return !runGoesOn && (lane == null || message.readableBytes() < lane.leastPart());
  }

  /** The path of a request or a reply, which needs no pass over the queue. */
  private boolean writeAlone(ByteBuf message) {
    int length = message.readableBytes();
    int written = protocol.write(message, message.readerIndex(), length);
    protocol.post();
    position += written;
    wrote |= written > 0;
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
    if (lane == null
        || (length < lane.leastPart() && !runGoesOn && (run == null || run.bytes() == 0))) {
      return copy(buffer, index, length);
    }
    // Small messages between large ones, such as the headers of frames, stay in the run.
    gap = length < lane.leastPart() && run().bytes() > 0 ? gap + length : 0;
    run().add(buffer, index, length);
    return gap < lane.leastPart()
        && run().parts() < MOST_PARTS
        && (gap > 0 || run().bytes() < lane.usefulRun());
  }

  private Run run() {
    if (run == null) {
      run = new Run();
    }
    return run;
  }

  /** Returns whether the window has taken all of it. */
  private boolean copy(ByteBuf buffer, int index, int length) {
    int written = protocol.write(buffer, index, length);
    position += written;
    return written == length;
  }

  private void writeRun(Run bytes, BulkLane to) {
    boolean large = runGoesOn || bytes.bytes() >= to.leastRun();
    if (large) {
      protocol.post();
      long sent = to.send(bytes, position);
      if (sent != BulkLane.USE_WINDOW) {
        position += sent;
        runGoesOn = sent > 0 ? bytes.bytes() > 0 : runGoesOn;
        return;
      }
    }
    runGoesOn = false;
    long before = position;
    for (Run.Part part;
        (part = bytes.poll()) != null && copy(part.buffer(), part.index(), part.length()); ) {}
    to.noteCopied(large ? position - before : 0);
  }

  /** Completes the writes that the device has finished with, and returns whether there were any. */
  boolean removeFinished() {
    long held = lane == null ? 0 : Math.max(0, position - lane.heldFrom());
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
    wrote |= any;
    discount(ahead);
    return any;
  }

  private void discount(long bytes) {
    if (bytes != discounted) {
      owner.changePendingBytes(discounted - bytes);
      discounted = bytes;
    }
  }

  /** A file is begun only at the front of the queue, when all before it has been finished. */
  private boolean writeFile(FileRegion region) throws IOException {
    if (file == null) {
      file = new FileReader(region, channel.alloc(), connection, resume);
    }
    ByteBuf buffer = file.next();
    if (buffer == null) {
      if (!file.isDone() || (lane != null && lane.heldFrom() < position)) {
        return false;
      }
      file = null;
      queue.remove();
      return true;
    }
    long before = position;
    try {
      if (lane == null) {
        copy(buffer, buffer.readerIndex(), buffer.readableBytes());
      } else {
        run().add(buffer, buffer.readerIndex(), buffer.readableBytes());
        writeRun(run(), lane);
      }
    } finally {
      run().clear();
      protocol.post();
    }
    int written = (int) (position - before);
    buffer.skipBytes(written);
    wrote |= written > 0;
    if (written > 0) {
      queue.progress(written);
    }
    return written > 0;
  }

  /** The stream has ended. */
  void close() {
    if (file != null) {
      file.close();
    }
  }
}
