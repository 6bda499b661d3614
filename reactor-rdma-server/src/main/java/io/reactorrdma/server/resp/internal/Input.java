package io.reactorrdma.server.resp.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.resp.internal.RequestDecoder;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a client has sent that has not yet been run. It stays within one read batch and one request,
 * because the connection stops reading while anything is unread here. Owned by the event loop.
 */
public final class Input {
  private final ArrayDeque<ByteBuf> unread = new ArrayDeque<>(2);
  private @Nullable RequestDecoder decoder;

  Input(long maxRequestBytes, Predicate<byte[]> wantsBuffers) {
    decoder = new RequestDecoder(maxRequestBytes, wantsBuffers);
  }

  void add(ByteBuf bytes) {
    if (decoder == null) {
      bytes.release();
    } else {
      unread.addLast(bytes);
    }
  }

  boolean hasUnread() {
    return !unread.isEmpty();
  }

  long retainedBytes() {
    return decoder == null ? 0 : decoder.retainedBytes();
  }

  /** Returns the words of the next command, or null if it has not all arrived. */
  public byte @Nullable [][] next(boolean loggedIn) {
    byte[][] words = null;
    while (words == null && decoder != null && !unread.isEmpty()) {
      ByteBuf head = unread.getFirst();
      words = decoder.decode(head, loggedIn);
      if (!head.isReadable()) {
        unread.removeFirst().release();
      }
    }
    return words;
  }

  /** Returns those words of the last command that are in buffers, for the caller to release. */
  public @Nullable Map<Integer, ByteBuf> takeBuffers() {
    return decoder == null ? null : decoder.takeBuffers();
  }

  /** Drops what is here, and whatever comes later. */
  public void discard() {
    if (decoder != null) {
      decoder.release();
    }
    decoder = null;
    while (!unread.isEmpty()) {
      unread.removeFirst().release();
    }
  }
}
