package io.reactorrdma.channel.internal.bulk;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.reactorrdma.connection.internal.pool.Span;
import io.reactorrdma.verbs.internal.Segments;
import java.nio.ByteBuffer;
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

  /**
   * A slice of a composite with more components than this is copied, as a search would cost more.
   */
  private static final int MOST_SEARCHED = 1024;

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
      int start =
          composite == null ? -1 : indexIn(composite, first.buffer(), first.index(), length);
      if (composite == null || start < 0) {
        return new Part(first.buffer(), first.index(), length);
      }
      skip(length);
      List<ByteBuf> components = composite.decompose(start, length);
      for (int i = components.size() - 1; i >= 0; i--) {
        ByteBuf each = components.get(i);
        if (each.isReadable()) {
          parts.addFirst(new Part(each, each.readerIndex(), each.readableBytes()));
        }
      }
      bytes += length;
    }
  }

  private static @Nullable CompositeByteBuf compositeBehind(ByteBuf buffer) {
    for (ByteBuf each = buffer; each != null; each = each.unwrap()) {
      if (each instanceof CompositeByteBuf composite) {
        return composite;
      }
    }
    return null;
  }

  /**
   * Returns where some bytes of a view lie in its composite, or -1 if that is not certain. A slice
   * does not tell where it begins, so this looks for the one component that has the address of the
   * first direct byte.
   */
  private static int indexIn(CompositeByteBuf composite, ByteBuf view, int index, int length) {
    if (view.capacity() == composite.capacity()) {
      return index;
    } else if (composite.numComponents() > MOST_SEARCHED) {
      return -1;
    }
    int before = 0;
    for (ByteBuffer piece : view.nioBuffers(index, length)) {
      if (piece.isDirect() && piece.hasRemaining()) {
        int found = find(piece, composite.nioBuffers(0, composite.capacity()));
        return found < 0 ? -1 : found - before;
      }
      before += piece.remaining();
    }
    return -1;
  }

  private static int find(ByteBuffer piece, ByteBuffer[] components) {
    int found = -1;
    int start = 0;
    for (ByteBuffer component : components) {
      int distance = component.isDirect() ? Span.distance(component, piece) : Integer.MAX_VALUE;
      if (distance < component.remaining()) {
        if (found >= 0 || component.remaining() > Segments.LONGEST_RANGE) {
          return -1;
        }
        found = start + distance;
      }
      start += component.remaining();
    }
    return found;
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
