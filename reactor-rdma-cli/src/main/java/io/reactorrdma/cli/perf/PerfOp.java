package io.reactorrdma.cli.perf;

import java.util.Locale;

/** What {@code perf} can measure. The order is part of the plan's format. */
enum PerfOp {
  SEND,
  READ,
  WRITE,
  SEND_INVALIDATE,
  ATOMIC,
  STREAM;

  /** Returns whether the server must post a receive for each operation. */
  boolean isSend() {
    return this == SEND || this == SEND_INVALIDATE;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
