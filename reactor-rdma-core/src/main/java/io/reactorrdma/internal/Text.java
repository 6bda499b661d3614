package io.reactorrdma.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Objects;

/** Makes a peer's bytes safe to show in an error reply, a log or a terminal. */
public final class Text {
  /** The letters that may follow a backslash, and in the same order what they stand for. */
  private static final String ESCAPES = "nrtba";

  private static final String ESCAPED = "\n\r\t\b\007";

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

  /** Returns a failure's message, or its class if it has none. */
  public static String reason(Throwable failure) {
    return Objects.requireNonNullElseGet(failure.getMessage(), failure::toString);
  }

  /** Returns the bytes in double quotes, escaped as in a command that is typed to Valkey. */
  public static String quote(byte[] bytes) {
    StringBuilder quoted = new StringBuilder(bytes.length + 2).append('"');
    for (byte b : bytes) {
      int escape = ESCAPED.indexOf(b);
      if (b == '"' || b == '\\') {
        quoted.append('\\').append((char) b);
      } else if (escape >= 0) {
        quoted.append('\\').append(ESCAPES.charAt(escape));
      } else if (b >= ' ' && b <= '~') {
        quoted.append((char) b);
      } else {
        quoted.append("\\x").append(Character.forDigit(b >> 4 & 15, 16));
        quoted.append(Character.forDigit(b & 15, 16));
      }
    }
    return quoted.append('"').toString();
  }

  /** Returns what a backslash and this letter stand for. */
  public static int unescape(byte letter) {
    int known = ESCAPES.indexOf(letter);
    return known < 0 ? letter : ESCAPED.charAt(known);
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
