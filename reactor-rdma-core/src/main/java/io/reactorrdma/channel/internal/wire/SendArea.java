package io.reactorrdma.channel.internal.wire;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.connection.internal.budget.SendPool;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream stages what it sends: memory of its own, or a segment borrowed from the shared
 * pool while it has anything in flight. Owned by the loop.
 *
 * <pre>
 * | grant | an answer or End | staging ring |
 * </pre>
 */
public final class SendArea {
  static final int GRANT = 0;
  static final int MESSAGE = ControlMessage.SIZE;
  static final int STAGING = 2 * ControlMessage.SIZE;

  final int stagingSize;

  private final @Nullable SendPool pool;
  private final IntConsumer onTurn;
  private @Nullable Integer segment;
  private long bytesThisTurn;

  /** An area of the stream's own, at {@code offset}. */
  SendArea(int offset, int stagingSize) {
    this.stagingSize = stagingSize;
    this.pool = null;
    this.onTurn = unused -> {};
    this.segment = offset;
  }

  /**
   * A borrowed area. {@code resume} is called when one that had to wait has been given a segment.
   */
  SendArea(SendPool pool, Runnable resume) {
    this.stagingSize = SendPool.SEGMENT - STAGING;
    this.pool = pool;
    this.onTurn =
        given -> {
          segment = given;
          resume.run();
        };
  }

  boolean isBorrowed() {
    return pool != null;
  }

  /** Returns whether more may be staged now. While others wait, a turn is one segment's worth. */
  boolean acquire() {
    if (pool == null) {
      return true;
    }
    if (segment == null) {
      segment = pool.borrow(onTurn);
    }
    return segment != null && (bytesThisTurn < stagingSize || !pool.isContended());
  }

  int offset() {
    return requireNonNull(segment);
  }

  void count(int bytes) {
    bytesThisTurn += segment == null ? 0 : bytes;
  }

  /** Gives a borrowed segment back, and returns whether there was one. Nothing may be in flight. */
  public boolean release() {
    Integer held = segment;
    if (pool == null || held == null) {
      return false;
    }
    segment = null;
    bytesThisTurn = 0;
    pool.giveBack(held);
    return true;
  }

  void stopWaiting() {
    if (pool != null) {
      pool.stopWaiting(onTurn);
    }
  }
}
