package io.reactorrdma.resp.internal;

import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespProtocolException;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** Splits a typed line into words, with Valkey's quoting. */
public final class InlineCommand {
  private final byte[] line;
  private final int end;
  private final ByteArrayOutputStream word = new ByteArrayOutputStream();
  private int position;

  private InlineCommand(byte[] line, int end) {
    this.line = line;
    this.end = end;
  }

  /** Returns the words of the first {@code length} bytes; none for a blank line. */
  public static byte[][] split(byte[] line, int length) {
    boolean carriageReturn = length > 0 && line[length - 1] == '\r';
    return new InlineCommand(line, carriageReturn ? length - 1 : length).words();
  }

  private byte[][] words() {
    List<byte[]> words = new ArrayList<>();
    while (position < end) {
      // Vertical tab and form feed are skipped between words, but do not end one.
      if (endsWord(line[position]) || line[position] == 0x0b || line[position] == '\f') {
        position++;
      } else {
        words.add(nextWord());
      }
    }
    return words.toArray(new byte[0][]);
  }

  private static boolean endsWord(byte b) {
    return b == ' ' || b == '\t' || b == '\r' || b == '\n';
  }

  private byte[] nextWord() {
    word.reset();
    while (position < end && !endsWord(line[position])) {
      byte b = line[position++];
      if (b == '"' || b == '\'') {
        readQuoted(b);
      } else {
        word.write(b);
      }
    }
    return word.toByteArray();
  }

  private void readQuoted(byte quote) {
    while (position < end) {
      byte b = line[position++];
      if (b == quote) {
        return;
      }
      // As in Valkey, a quote that ends the line closes its word even after a backslash.
      boolean escape = b == '\\' && position + 1 < end && (quote == '"' || line[position] == '\'');
      word.write(escape ? readEscape() : b);
    }
    throw new RespProtocolException("unbalanced quotes in request");
  }

  private int readEscape() {
    byte b = line[position++];
    if (b == 'x' && position + 1 < end) {
      int high = Character.digit(line[position], 16);
      int low = Character.digit(line[position + 1], 16);
      if (high >= 0 && low >= 0) {
        position += 2;
        return high << 4 | low;
      }
    }
    return Text.unescape(b);
  }
}
