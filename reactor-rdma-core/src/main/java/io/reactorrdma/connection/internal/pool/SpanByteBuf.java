package io.reactorrdma.connection.internal.pool;

import io.netty.buffer.AbstractReferenceCountedByteBuf;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.reactorrdma.internal.loop.NoInline;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * A buffer whose memory is a {@link Span}. It is as safe for threads as any of Netty's.
 *
 * <p>Netty's direct buffers have no supported way to grow into memory of ours. So this one keeps
 * the indices and the reference count, and leaves the bytes to a buffer that it can replace.
 */
final class SpanByteBuf extends AbstractReferenceCountedByteBuf {
  private final PoolAllocator allocator;
  private Span span;

  /** A view of the span, which owns nothing and so is never released. */
  private ByteBuf bytes;

  /** The same memory. Codecs that work a word at a time would pay for each check of the view's. */
  private ByteBuffer words;

  /** Takes over one reference to the span. The first {@code length} bytes are readable. */
  SpanByteBuf(PoolAllocator allocator, Span span, int length, int maxCapacity) {
    super(maxCapacity);
    this.allocator = allocator;
    this.span = span;
    words = span.memory.slice(0, length);
    bytes = Unpooled.wrappedBuffer(words);
    writerIndex(length);
  }

  Span span() {
    return span;
  }

  private ByteBuf live() {
    ensureAccessible();
    return bytes;
  }

  @Override
  public ByteBuf capacity(int newCapacity) {
    checkNewCapacity(newCapacity);
    if (newCapacity != capacity()) {
      Span old = span;
      ByteBuf oldBytes = bytes;
      span = allocator.span(newCapacity);
      words = span.memory.slice(0, newCapacity);
      bytes = Unpooled.wrappedBuffer(words);
      bytes.setBytes(0, oldBytes, 0, Math.min(newCapacity, oldBytes.capacity()));
      trimIndicesToCapacity(newCapacity);
      old.release();
    }
    return this;
  }

  @Override
  protected void deallocate() {
    NoInline.call(Span::release, span);
  }

  @Override
  public int capacity() {
    return words.capacity();
  }

  @Override
  public ByteBufAllocator alloc() {
    return allocator;
  }

  @Override
  @SuppressWarnings("deprecation") // Netty still has every buffer implement it.
  public ByteOrder order() {
    return ByteOrder.BIG_ENDIAN;
  }

  @Override
  public @Nullable ByteBuf unwrap() {
    return null;
  }

  @Override
  public boolean isDirect() {
    return true;
  }

  @Override
  public boolean isContiguous() {
    return true;
  }

  @Override
  public boolean hasArray() {
    return false;
  }

  @Override
  public boolean hasMemoryAddress() {
    return false;
  }

  @Override
  public byte[] array() {
    throw new UnsupportedOperationException();
  }

  @Override
  public int arrayOffset() {
    throw new UnsupportedOperationException();
  }

  @Override
  public long memoryAddress() {
    throw new UnsupportedOperationException();
  }

  @Override
  public int nioBufferCount() {
    return 1;
  }

  @Override
  public ByteBuffer nioBuffer(int index, int length) {
    return live().nioBuffer(index, length);
  }

  @Override
  public ByteBuffer internalNioBuffer(int index, int length) {
    return live().internalNioBuffer(index, length);
  }

  @Override
  public ByteBuffer[] nioBuffers(int index, int length) {
    return live().nioBuffers(index, length);
  }

  @Override
  public ByteBuf copy(int index, int length) {
    checkIndex(index, length);
    return allocator.directBuffer(length, maxCapacity()).writeBytes(bytes, index, length);
  }

  @Override
  public ByteBuf getBytes(int index, ByteBuf to, int toIndex, int length) {
    live().getBytes(index, to, toIndex, length);
    return this;
  }

  @Override
  public ByteBuf getBytes(int index, byte[] to, int toIndex, int length) {
    live().getBytes(index, to, toIndex, length);
    return this;
  }

  @Override
  public ByteBuf getBytes(int index, ByteBuffer to) {
    live().getBytes(index, to);
    return this;
  }

  @Override
  public ByteBuf getBytes(int index, OutputStream to, int length) throws IOException {
    live().getBytes(index, to, length);
    return this;
  }

  @Override
  public int getBytes(int index, GatheringByteChannel to, int length) throws IOException {
    return live().getBytes(index, to, length);
  }

  @Override
  public int getBytes(int index, FileChannel to, long position, int length) throws IOException {
    return live().getBytes(index, to, position, length);
  }

  @Override
  public ByteBuf setBytes(int index, ByteBuf from, int fromIndex, int length) {
    live().setBytes(index, from, fromIndex, length);
    return this;
  }

  @Override
  public ByteBuf setBytes(int index, byte[] from, int fromIndex, int length) {
    live().setBytes(index, from, fromIndex, length);
    return this;
  }

  @Override
  public ByteBuf setBytes(int index, ByteBuffer from) {
    live().setBytes(index, from);
    return this;
  }

  @Override
  public int setBytes(int index, InputStream from, int length) throws IOException {
    return live().setBytes(index, from, length);
  }

  @Override
  public int setBytes(int index, ScatteringByteChannel from, int length) throws IOException {
    return live().setBytes(index, from, length);
  }

  @Override
  public int setBytes(int index, FileChannel from, long position, int length) throws IOException {
    return live().setBytes(index, from, position, length);
  }

  @Override
  protected byte _getByte(int index) {
    return words.get(index);
  }

  @Override
  protected void _setByte(int index, int value) {
    words.put(index, (byte) value);
  }

  @Override
  protected short _getShort(int index) {
    return words.getShort(index);
  }

  @Override
  protected void _setShort(int index, int value) {
    words.putShort(index, (short) value);
  }

  @Override
  protected short _getShortLE(int index) {
    return bytes.getShortLE(index);
  }

  @Override
  protected void _setShortLE(int index, int value) {
    bytes.setShortLE(index, value);
  }

  @Override
  protected int _getUnsignedMedium(int index) {
    return bytes.getUnsignedMedium(index);
  }

  @Override
  protected void _setMedium(int index, int value) {
    bytes.setMedium(index, value);
  }

  @Override
  protected int _getUnsignedMediumLE(int index) {
    return bytes.getUnsignedMediumLE(index);
  }

  @Override
  protected void _setMediumLE(int index, int value) {
    bytes.setMediumLE(index, value);
  }

  @Override
  protected int _getInt(int index) {
    return words.getInt(index);
  }

  @Override
  protected void _setInt(int index, int value) {
    words.putInt(index, value);
  }

  @Override
  protected int _getIntLE(int index) {
    return Integer.reverseBytes(words.getInt(index));
  }

  @Override
  protected void _setIntLE(int index, int value) {
    words.putInt(index, Integer.reverseBytes(value));
  }

  @Override
  protected long _getLong(int index) {
    return words.getLong(index);
  }

  @Override
  protected void _setLong(int index, long value) {
    words.putLong(index, value);
  }

  @Override
  protected long _getLongLE(int index) {
    return Long.reverseBytes(words.getLong(index));
  }

  @Override
  protected void _setLongLE(int index, long value) {
    words.putLong(index, Long.reverseBytes(value));
  }
}
