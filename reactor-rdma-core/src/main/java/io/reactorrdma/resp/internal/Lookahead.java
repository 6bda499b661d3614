package io.reactorrdma.resp.internal;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/**
 * A copy of a buffer's next few bytes, for the decoders' short cuts: a buffer checks its bounds and
 * its reference count at each byte, which costs more than to copy a small message. It recognises
 * only what is whole and well-formed, and leaves all else unread. Owned by its decoder's thread.
 */
final class Lookahead {
  /** The most that it ever holds. */
  static final int CAPACITY = 1024;

  private static final int FIRST_CAPACITY = 256;
  private static final int MAX_DIGITS = 3;

  private byte[] bytes = new byte[FIRST_CAPACITY];
  private int length;
  private int position;

  /** Looks at what is next in {@code in}, without consuming it. */
  void load(ByteBuf in) {
    length = Math.min(bytes.length, in.readableBytes());
    position = 0;
    in.getBytes(in.readerIndex(), bytes, 0, length);
  }

  /** Makes room for messages of about this size, if they are small enough for the short cuts. */
  void expect(long messageBytes) {
    if (messageBytes > bytes.length && messageBytes <= CAPACITY) {
      bytes = new byte[messageBytes <= CAPACITY / 2 ? CAPACITY / 2 : CAPACITY];
    }
  }

  /** Returns how many bytes have been read since {@link #load}. */
  int position() {
    return position;
  }

  /** Reads a line of {@code marker} and a small positive number, or returns 0. */
  int header(char marker) {
    return (int) number(marker, MAX_DIGITS);
  }

  /** Reads a line of {@code marker} and a positive number of so many digits, or returns 0. */
  long number(char marker, int maxDigits) {
    int first = position + 1;
    if (first >= length || bytes[position] != marker || bytes[first] == '0') {
      return 0;
    }
    long value = 0;
    int at = first;
    for (; at < length && at < first + maxDigits && bytes[at] >= '0' && bytes[at] <= '9'; at++) {
      value = value * 10 + (bytes[at] - '0');
    }
    if (value == 0 || !endsLine(at)) {
      return 0;
    }
    position = at + 2;
    return value;
  }

  /** Tells whether a payload of this size is next, with its line end. */
  boolean hasPayload(int size) {
    return endsLine(position + size);
  }

  /** Reads a payload that is {@linkplain #hasPayload there}. */
  byte[] payload(int size) {
    byte[] payload = Arrays.copyOfRange(bytes, position, position + size);
    position += size + 2;
    return payload;
  }

  /** Reads a line if it is exactly this short one. */
  boolean skipLine(byte[] line) {
    boolean same = hasPayload(line.length);
    for (int i = 0; same && i < line.length; i++) {
      same = bytes[position + i] == line[i];
    }
    if (same) {
      position += line.length + 2;
    }
    return same;
  }

  private boolean endsLine(int at) {
    return at + 1 < length && bytes[at] == '\r' && bytes[at + 1] == '\n';
  }
}
