package io.reactorrdma.service.internal.form;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The reading of one call's arguments, or of one reply, and the heap that its values hold until it
 * is closed. Three bytes of JSON can become a map, so the limits on requests and replies do not
 * bound that. All decodings share one budget, as there is one heap. Used by one thread at a time.
 */
public final class Decoding implements AutoCloseable {
  /** A value that does not fit. Its message goes after the value's name. */
  public static final class Exceeded extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private Exceeded(String message) {
      super(message, null, false, false);
    }
  }

  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
  private static final long LIMIT_BYTES = HEAP_BYTES / 10 * 3;

  /** Values this small take no more than the call around them, and are not counted. */
  private static final long FREE_BYTES = 8 * 1024;

  /** Small values may go past the limit, so that large ones never crowd them out. */
  private static final long SMALL_BYTES = 256 * 1024;

  private static final long SMALL_LIMIT_BYTES = LIMIT_BYTES + HEAP_BYTES / 20;

  private static final AtomicLong used = new AtomicLong();

  /**
   * Whether the sender is a {@linkplain Form.Writer typed} peer. Every reply is read as from one.
   */
  public final boolean typed;

  /** Negative while some of the free bytes are left. */
  private long heldBytes = -FREE_BYTES;

  private @Nullable List<ByteBuf> lent;

  public Decoding(boolean typed) {
    this.typed = typed;
  }

  /**
   * Tells whether there is so much room that a generous guess costs nobody anything. Only a first
   * part may guess, since the guesses of many would add up.
   */
  public boolean canSpare(long bytes) {
    return heldBytes + bytes <= 0 || (!holdsHeap() && used.get() + bytes <= LIMIT_BYTES / 8);
  }

  /** Takes the heap for a value that is about to be built, or throws {@link Exceeded}. */
  public void reserve(long bytes) {
    long total = heldBytes + bytes;
    long more = total - Math.max(0, heldBytes);
    long limit = total <= SMALL_BYTES ? SMALL_LIMIT_BYTES : LIMIT_BYTES;
    if (more > 0
        && used.getAndUpdate(now -> now + more > limit ? now : now + more) + more > limit) {
      throw new Exceeded(
          "needs about %d KiB of heap once it is read, and all such values share %d KiB. %s"
              .formatted(
                  total >> 10,
                  limit >> 10,
                  total > limit
                      ? "Send it in parts, or raise -Xmx"
                      : "Try again when other calls have ended"));
    }
    heldBytes = total;
  }

  /** Takes over an argument's buffer, which {@link #close} releases, and returns it. */
  public ByteBuf lend(ByteBuf buffer) {
    if (lent == null) {
      lent = new ArrayList<>(1);
    }
    lent.add(buffer);
    return buffer;
  }

  /** Tells whether {@link #close} has anything to give back. */
  public boolean holdsAny() {
    return holdsHeap() || lent != null;
  }

  private boolean holdsHeap() {
    return heldBytes > 0;
  }

  @Override
  public void close() {
    if (holdsHeap()) {
      used.addAndGet(-heldBytes);
      heldBytes = 0;
    }
    if (lent != null) {
      lent.forEach(ReferenceCountUtil::safeRelease);
      lent = null;
    }
  }
}
