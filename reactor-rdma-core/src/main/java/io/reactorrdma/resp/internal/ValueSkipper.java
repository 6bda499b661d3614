package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.internal.Numbers;
import io.reactorrdma.resp.RespProtocolException;
import java.util.ArrayDeque;

/**
 * Finds the end of a reply or a request that is too large to keep. It only counts the values that
 * are still to come, so sizes and depths cost it no memory. Owned by its decoder's thread.
 */
final class ValueSkipper {
  private static final int MAX_STREAMED_DEPTH = 2048;

  /** Room for a type, any length and a CR. The rest of a longer line does not matter. */
  private final byte[] line = new byte[24];

  /** For each streamed aggregate that is open, the values that follow it. */
  private final ArrayDeque<Long> afterStreamed = new ArrayDeque<>();

  /**
   * The values up to the end of the reply, or of an element of the innermost streamed aggregate.
   */
  private long values = 1;

  private long bytesToSkip;
  private int lineLength;

  /** Starts inside an array, with so many bytes of one element to come, and then whole ones. */
  static ValueSkipper inArray(long elements, long bytes) {
    ValueSkipper skipper = new ValueSkipper();
    skipper.values = elements;
    skipper.bytesToSkip = bytes;
    return skipper;
  }

  /** Notes that the next value is an aggregate, of which so many elements are still to come. */
  void enter(long elements) {
    endValue();
    values += elements;
    check(values >= 0);
  }

  /** Notes that the next value is an aggregate that ends with a marker. */
  void enterStreamed() {
    endValue();
    check(afterStreamed.size() < MAX_STREAMED_DEPTH);
    afterStreamed.addLast(values);
    values = 0;
  }

  /** Consumes bytes of the reply, and tells whether they included its last. */
  boolean skip(ByteBuf in) {
    while (in.isReadable()) {
      if (bytesToSkip > 0) {
        int count = (int) Math.min(bytesToSkip, in.readableBytes());
        in.skipBytes(count);
        bytesToSkip -= count;
      } else if (readLine(in)) {
        onLine();
        lineLength = 0;
      } else {
        return false;
      }
      if (bytesToSkip == 0 && values == 0 && afterStreamed.isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private boolean readLine(ByteBuf in) {
    int before = in.bytesBefore((byte) '\n');
    int count = before < 0 ? in.readableBytes() : before;
    int kept = Math.min(count, line.length - lineLength);
    in.readBytes(line, lineLength, kept).skipBytes(count - kept + (before < 0 ? 0 : 1));
    lineLength += kept;
    return before >= 0;
  }

  private void onLine() {
    check(lineLength >= 2);
    boolean streamed = line[1] == '?';
    switch (line[0]) {
      case '+', '-', ':', ',', '(', '#', '_' -> endValue();
      case '$', '!', '=' -> {
        if (!streamed) {
          bytesToSkip = size() < 0 ? 0 : size() + 2;
          endValue();
        }
      }
      case ';' -> {
        if (size() > 0) {
          bytesToSkip = size() + 2;
        } else {
          endValue();
        }
      }
      case '*', '~', '>', '%' -> {
        if (streamed) {
          enterStreamed();
        } else {
          enter(Math.max(0, size()) * (line[0] == '%' ? 2 : 1));
        }
      }
      case '|' -> enter(2 * Math.max(0, size()) + 1);
      case '.' -> {
        check(values == 0 && !afterStreamed.isEmpty());
        values = afterStreamed.removeLast();
      }
      default -> check(false);
    }
  }

  /** An element of a streamed aggregate was never counted. */
  private void endValue() {
    values = Math.max(0, values - 1);
  }

  private long size() {
    try {
      long size = Numbers.parseLong(line, 1, lineLength - 1);
      check(size <= 0xffffffffL);
      return size;
    } catch (NumberFormatException e) {
      throw malformed();
    }
  }

  private static void check(boolean condition) {
    if (!condition) {
      throw malformed();
    }
  }

  private static RespProtocolException malformed() {
    return new RespProtocolException("a value that was past a limit is malformed too");
  }
}
