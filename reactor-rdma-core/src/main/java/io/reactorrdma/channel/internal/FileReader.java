package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.FileRegion;
import io.netty.util.ReferenceCountUtil;
import io.reactorrdma.internal.LibrarySchedulers;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@code FileRegion} into buffers, off the loop and one buffer ahead of the stream. Owned
 * by the loop.
 */
public final class FileReader {
  private static final int BUFFER_BYTES = 1 << 20;
  private static final int MOST_BUFFERS = 2;

  /** No event tells that a file which had nothing to give has more. */
  private static final long RETRY_MS = 1;

  private final FileRegion file;
  private final Channel channel;
  private final ArrayDeque<ByteBuf> ready = new ArrayDeque<>(MOST_BUFFERS);
  private Runnable onRead;
  private long unread;
  private boolean reading;
  private boolean closed;
  private @Nullable Throwable failure;

  /** {@code onRead} runs on the loop whenever {@link #next} may have more to give. */
  public FileReader(FileRegion file, Channel channel, Runnable onRead) {
    this.file = file;
    this.channel = channel;
    this.onRead = onRead;
    this.unread = file.count() - file.transferred();
  }

  /** Replaces the constructor's, when another path goes on with the file. */
  public void onRead(Runnable task) {
    onRead = task;
  }

  /** Takes bytes of the buffer that {@link #next} has returned. */
  public void skip(int bytes) {
    if (bytes > 0) {
      ready.element().skipBytes(bytes);
    }
  }

  /** Returns whether every byte has been read and taken. */
  public boolean isDone() {
    return unread <= 0 && ready.isEmpty();
  }

  /** Returns the next bytes, or null for now. */
  public @Nullable ByteBuf next() throws IOException {
    while (!ready.isEmpty() && !ready.element().isReadable()) {
      ready.remove().release();
    }
    if (failure != null) {
      throw failure instanceof IOException io
          ? io
          : new RdmaException("Cannot read a file: " + failure, failure);
    }
    if (!reading && unread > 0 && ready.size() < MOST_BUFFERS) {
      int length = (int) Math.min(unread, BUFFER_BYTES);
      file.retain();
      reading = true;
      LibrarySchedulers.BLOCKING.schedule(() -> read(length));
    }
    return ready.peek();
  }

  /** Runs on a thread that may block. */
  private void read(int length) {
    ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    Throwable thrown = null;
    try {
      buffer = channel.alloc().directBuffer(length, length);
      Sink sink = new Sink(buffer);
      // A region that encrypts or frames may write more or fewer bytes than it counts.
      while (buffer.isWritable()
          && file.transferred() < file.count()
          && file.transferTo(sink, file.transferred()) > 0) {}
      if (!buffer.isReadable() && file.transferred() < file.count()) {
        Thread.sleep(RETRY_MS);
      }
    } catch (Throwable e) {
      thrown = e;
    } finally {
      ReferenceCountUtil.safeRelease(file);
    }
    ByteBuf filled = buffer;
    Throwable outcome = thrown;
    if (!Loops.offer(channel.eventLoop(), () -> finishRead(filled, outcome))) {
      filled.release();
    }
  }

  private void finishRead(ByteBuf buffer, @Nullable Throwable thrown) {
    if (closed) {
      buffer.release();
      return;
    }
    reading = false;
    failure = thrown;
    unread = file.count() - file.transferred();
    ready.add(buffer);
    onRead.run();
  }

  public void close() {
    closed = true;
    ready.forEach(ByteBuf::release);
    ready.clear();
  }

  private record Sink(ByteBuf target) implements WritableByteChannel {
    @Override
    public int write(ByteBuffer source) {
      int length = Math.min(source.remaining(), target.writableBytes());
      target.writeBytes(source.slice(source.position(), length));
      source.position(source.position() + length);
      return length;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
