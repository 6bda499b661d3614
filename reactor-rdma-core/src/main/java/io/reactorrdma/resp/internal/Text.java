package io.reactorrdma.resp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespValue;

/** Makes a peer's bytes safe to show in an error reply, a log or a terminal. */
public final class Text {
  private Text() {}

  /** Returns at most {@code maxBytes} of the bytes as text, with control characters as spaces. */
  public static String printable(byte[] bytes, int maxBytes) {
    return printable(new String(bytes, 0, Math.min(bytes.length, maxBytes), UTF_8));
  }

  /** Returns the text with control characters as spaces. */
  public static String printable(String text) {
    char[] chars = text.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      if (Character.isISOControl(chars[i])) {
        chars[i] = ' ';
      }
    }
    return new String(chars);
  }

  /** Returns the bytes in double quotes, escaped so that {@link InlineCommand} reads them back. */
  public static String quote(byte[] bytes) {
    StringBuilder quoted = new StringBuilder(bytes.length + 2).append('"');
    for (byte b : bytes) {
      int escape = InlineCommand.ESCAPED.indexOf(b);
      if (b == '"' || b == '\\') {
        quoted.append('\\').append((char) b);
      } else if (escape >= 0) {
        quoted.append('\\').append(InlineCommand.ESCAPES.charAt(escape));
      } else if (b >= ' ' && b <= '~') {
        quoted.append((char) b);
      } else {
        quoted.append("\\x").append(Character.forDigit(b >> 4 & 15, 16));
        quoted.append(Character.forDigit(b & 15, 16));
      }
    }
    return quoted.append('"').toString();
  }

  /** Returns text that a client should show as it is, as Valkey sends {@code INFO}. */
  public static RespValue verbatim(String text) {
    return new RespValue.Verbatim("txt", new RespValue.BulkString(text.getBytes(UTF_8)));
  }

  /** Compares bytes with an ASCII word, ignoring case and allocating nothing. */
  public static boolean equalsIgnoreCase(byte[] bytes, String word) {
    if (bytes.length != word.length()) {
      return false;
    }
    for (int i = 0; i < bytes.length; i++) {
      if (lowerCase(bytes[i]) != lowerCase(word.charAt(i))) {
        return false;
      }
    }
    return true;
  }

  /** Returns an ASCII letter in lower case, and any other character as it is. */
  public static int lowerCase(int c) {
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
  }
}
