package io.reactorrdma.channel.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message of a lane's, until nothing can make the sender need it again. Owned by the loop. */
final class Sent {
  /** Its number among the lane's messages. */
  final long number;

  /** The position in the stream of its first byte. */
  final long start;

  /** Whether a completion is not enough, and the peer has to confirm it. */
  final boolean needsConfirming;

  /** Its bytes, each part retained, if another rail may have to send it again. */
  final @Nullable List<Run.Part> parts;

  int length;

  /** Null while it is lost. */
  @Nullable Rail rail;

  /** How many messages precede it on its rail. */
  long turn;

  /** Whether the device has finished with it. */
  boolean completed;

  Sent(long number, long start, boolean needsConfirming, boolean repeatable) {
    this.number = number;
    this.start = start;
    this.needsConfirming = needsConfirming;
    this.parts = repeatable ? new ArrayList<>(2) : null;
  }

  void onRail(Rail taker, long turnThere) {
    rail = taker;
    turn = turnThere;
  }

  Run toRun() {
    Run run = new Run();
    requireNonNull(parts).forEach(part -> run.add(part.buffer(), part.index(), part.length()));
    return run;
  }

  void release() {
    if (parts != null) {
      parts.forEach(part -> ReferenceCountUtil.safeRelease(part.buffer()));
      parts.clear();
    }
  }
}
