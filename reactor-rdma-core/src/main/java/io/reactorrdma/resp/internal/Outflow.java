package io.reactorrdma.resp.internal;

import reactor.core.publisher.Operators;

/**
 * The sending end of a stream's credit. It turns the peer's credit into demand on a publisher: it
 * never asks for more than the peer has allowed, and asks for fewer elements at a time as they get
 * larger. Not thread-safe.
 */
public final class Outflow {
  /** About how many bytes of elements are asked for at a time. */
  public static final int BATCH_BYTES = 256 * 1024;

  /** What the peer has allowed, and the publisher has not yet been asked for. */
  private long unused;

  private long outstanding;

  /** It is 1 until the first element shows a size. */
  private long maxOutstanding = 1;

  public void grant(long elements) {
    unused = Operators.addCap(unused, Math.max(0, elements));
  }

  /** Counts an element that the publisher has given. */
  public void onSent(long sizeBytes) {
    outstanding--;
    long fitting = Math.max(1, BATCH_BYTES / Math.max(1, sizeBytes));
    maxOutstanding = Math.min(fitting, Math.min(8 * maxOutstanding, CallFrames.STREAM_WINDOW));
  }

  /** Tells whether {@link #takeDemand} would give anything. */
  public boolean isDue() {
    return unused > 0 && outstanding <= maxOutstanding / 2;
  }

  /** Returns how many elements to ask the publisher for now. */
  public long takeDemand() {
    long wanted = isDue() ? Math.min(unused, maxOutstanding - outstanding) : 0;
    unused -= wanted;
    outstanding += wanted;
    return wanted;
  }
}
