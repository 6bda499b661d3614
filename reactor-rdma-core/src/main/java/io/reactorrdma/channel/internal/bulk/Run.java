package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive bytes of a stream, in the buffers that the user wrote. It retains none. Owned by the
 * loop.
 */
public final class Run {
  /** Some bytes of one buffer. */
  public record Part(ByteBuf buffer, int index, int length) {}

  private final ArrayDeque<Part> parts = new ArrayDeque<>();
  private long bytes;

  public long bytes() {
    return bytes;
  }

  public int parts() {
    return parts.size();
  }

  public void add(ByteBuf buffer, int index, int length) {
    if (length > 0) {
      parts.add(new Part(buffer, index, length));
      bytes += length;
    }
  }

  /** Takes off the end the parts that are shorter than this. The first always stays. */
  public void dropTail(int shorterThan) {
    while (parts.size() > 1 && parts.getLast().length() < shorterThan) {
      bytes -= parts.removeLast().length();
    }
  }

  /** Removes and returns the first part, or null. */
  public @Nullable Part poll() {
    Part first = parts.poll();
    bytes -= first == null ? 0 : first.length();
    return first;
  }

  public void clear() {
    parts.clear();
    bytes = 0;
  }

  /**
   * Returns the first bytes, no more than {@code most}, that lie in one component of one buffer.
   */
  Part peek(int most) {
    while (true) {
      Part first = parts.element();
      int length = Math.min(first.length(), most);
      CompositeByteBuf composite = compositeBehind(first.buffer());
      if (composite == null) {
        return new Part(first.buffer(), first.index(), length);
      }
      skip(length);
      List<ByteBuf> components = composite.decompose(first.index(), length);
      for (int i = components.size() - 1; i >= 0; i--) {
        ByteBuf each = components.get(i);
        if (each.isReadable()) {
          parts.addFirst(new Part(each, each.readerIndex(), each.readableBytes()));
        }
      }
      bytes += length;
    }
  }

  /**
   * A slice of a composite does not tell where it begins, so only a view of the whole is seen
   * through.
   */
  private static @Nullable CompositeByteBuf compositeBehind(ByteBuf buffer) {
    for (ByteBuf each = buffer; each != null; each = each.unwrap()) {
      if (each instanceof CompositeByteBuf composite) {
        return composite.capacity() == buffer.capacity() ? composite : null;
      }
    }
    return null;
  }

  /** Drops bytes of the first part. */
  void skip(int length) {
    Part first = parts.remove();
    if (length < first.length()) {
      parts.addFirst(new Part(first.buffer(), first.index() + length, first.length() - length));
    }
    bytes -= length;
  }
}
