package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * Carries encoded bytes to a channel. What the channel has no room for waits on the heap, large
 * values by reference, so a slow peer pins little direct memory. A value that is in a buffer stays
 * there, and goes to the channel as slices. Its owner bounds it, through the meter. Owned by the
 * channel's event loop.
 */
public final class OutboundBuffer implements RespEncoder.Sink {
  private static final int SLICE_BYTES = 64 * 1024;
  private static final int PIECE_OVERHEAD = 32;

  /** A buffer goes in slices too, so that a slow reader's progress shows in what is written. */
  private static final int BUFFER_SLICE_BYTES = 256 * 1024;

  /** The RDMA channel copies a shorter write, so a shorter tail goes with the slice before it. */
  private static final int MIN_TAIL_BYTES = 32 * 1024;

  private final ChannelHandlerContext context;
  private final LongConsumer meter;

  /** Byte arrays, and retained slices of buffers. */
  private final ArrayDeque<Object> backlog = new ArrayDeque<>(4);

  private int headOffset;
  private long backlogBytes;
  private long writtenBytes;
  private boolean unflushed;
  private boolean flushing;

  /** Creates a buffer that tells {@code meter}, which may throw, of each change in its size. */
  public OutboundBuffer(ChannelHandlerContext context, LongConsumer meter) {
    this.context = context;
    this.meter = meter;
  }

  /** Returns the memory taken by what the channel has had no room for. */
  public long backlogBytes() {
    return backlogBytes;
  }

  /** Returns how much has been handed to the channel, ever. */
  public long writtenBytes() {
    return writtenBytes;
  }

  @Override
  public void accept(byte[] bytes, int length, boolean lasting) {
    if (backlog.isEmpty() && length <= SLICE_BYTES && context.channel().isWritable()) {
      write(bytes, 0, length);
    } else {
      backlog.addLast(lasting ? bytes : Arrays.copyOf(bytes, length));
      resize(PIECE_OVERHEAD + (long) length);
    }
  }

  @Override
  public void accept(ByteBuf buffer) {
    backlog.addLast(buffer.retainedSlice());
    resize(PIECE_OVERHEAD + (long) buffer.readableBytes());
  }

  /** Sends as much as the channel will take. Call it again when the channel becomes writable. */
  public void flush() {
    if (flushing) {
      return;
    }
    flushing = true;
    try {
      do {
        while (canWriteBacklog()) {
          if (backlog.getFirst() instanceof ByteBuf buffer) {
            writeSlice(buffer);
          } else {
            writeSlice((byte[]) backlog.getFirst());
          }
        }
        if (unflushed) {
          unflushed = false;
          context.flush();
        }
      } while (canWriteBacklog());
    } finally {
      flushing = false;
    }
  }

  /** Drops the backlog, without telling the meter. */
  public void clear() {
    while (!backlog.isEmpty()) {
      ReferenceCountUtil.release(backlog.removeFirst());
    }
    backlogBytes = 0;
    headOffset = 0;
  }

  private boolean canWriteBacklog() {
    return !backlog.isEmpty() && context.channel().isWritable();
  }

  private void writeSlice(ByteBuf head) {
    if (head.readableBytes() >= BUFFER_SLICE_BYTES + MIN_TAIL_BYTES) {
      write(head.readRetainedSlice(BUFFER_SLICE_BYTES));
    } else {
      backlog.removeFirst();
      resize(-(PIECE_OVERHEAD + (long) head.writerIndex()));
      write(head);
    }
  }

  private void writeSlice(byte[] head) {
    int offset = headOffset;
    int length = Math.min(SLICE_BYTES, head.length - offset);
    headOffset += length;
    if (headOffset == head.length) {
      backlog.removeFirst();
      headOffset = 0;
      resize(-(PIECE_OVERHEAD + (long) head.length));
    }
    write(head, offset, length);
  }

  private void write(byte[] bytes, int offset, int length) {
    write(context.alloc().ioBuffer(length).writeBytes(bytes, offset, length));
  }

  private void write(ByteBuf buffer) {
    writtenBytes += buffer.readableBytes();
    unflushed = true;
    context.write(buffer, context.voidPromise());
  }

  private void resize(long change) {
    backlogBytes += change;
    meter.accept(change);
  }
}
