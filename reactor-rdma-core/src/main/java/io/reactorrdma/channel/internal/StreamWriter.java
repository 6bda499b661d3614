package io.reactorrdma.channel.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** Moves a channel's flushed messages into its stream, gathering them. Owned by the loop. */
final class StreamWriter implements ChannelOutboundBuffer.MessageProcessor {
  private final StreamProtocol protocol;
  private final ChannelOutboundBuffer queue;
  private long gathered;
  private boolean writing;
  private boolean wrote;
  private boolean fileStalled;

  StreamWriter(StreamProtocol protocol, ChannelOutboundBuffer queue) {
    this.protocol = protocol;
    this.queue = queue;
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

  /** Returns whether a file had nothing to give since the last call. No event will follow that. */
  boolean takeFileStalled() {
    boolean was = fileStalled;
    fileStalled = false;
    return was;
  }

  /** Sends what credit and slots allow; the rest waits in the queue, which governs writability. */
  void flush() throws Exception {
    if (writing) {
      return; // Called by a write's listener. The loop below will find what it added.
    }
    writing = true;
    try {
      while (!queue.isEmpty() && writeSome()) {}
      protocol.post();
    } finally {
      writing = false;
    }
  }

  /** Returns whether the first message was finished. Listeners run only after the post. */
  private boolean writeSome() throws Exception {
    if (queue.current() instanceof FileRegion file) {
      return writeFile(file);
    }
    boolean firstIsEmpty = !((ByteBuf) queue.current()).isReadable();
    gathered = 0;
    try {
      queue.forEachFlushedMessage(this);
    } finally {
      protocol.post();
    }
    wrote |= gathered > 0;
    boolean progress = gathered > 0 || firstIsEmpty;
    queue.removeBytes(gathered);
    return progress;
  }

  @Override
  public boolean processMessage(Object message) {
    if (!(message instanceof ByteBuf buffer)) {
      return false;
    }
    int length = buffer.readableBytes();
    int written = protocol.write(buffer, buffer.readerIndex(), length);
    gathered += written;
    return written == length;
  }

  private boolean writeFile(FileRegion file) throws IOException {
    if (file.transferred() >= file.count()) {
      queue.remove();
      return true;
    }
    if (protocol.writable() == 0) {
      return false;
    }
    long written;
    try {
      written = file.transferTo(new FileSink(), file.transferred());
    } finally {
      protocol.post();
    }
    wrote |= written > 0;
    fileStalled = written == 0 && file.transferred() < file.count();
    queue.progress(written);
    return !fileStalled;
  }

  private final class FileSink implements WritableByteChannel {
    @Override
    public int write(ByteBuffer source) {
      int written = protocol.write(Unpooled.wrappedBuffer(source), 0, source.remaining());
      source.position(source.position() + written);
      return written;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
