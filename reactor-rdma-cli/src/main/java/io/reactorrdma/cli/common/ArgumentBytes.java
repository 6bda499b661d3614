package io.reactorrdma.cli.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Keeps the bytes of the command line as they were typed, whatever the locale. */
public final class ArgumentBytes {
  /** What the JVM puts for bytes that its locale cannot read: in the C locale, all but ASCII. */
  private static final char LOST = '\uFFFD';

  /** A byte that is not UTF-8 is kept as this lone surrogate plus its value. */
  private static final int RAW_BYTE = 0xDC00;

  private ArgumentBytes() {}

  /** Reads the arguments again from the kernel if the JVM lost any of their bytes. */
  public static String[] recover(String[] arguments) {
    String[] recovered = arguments.clone();
    if (Arrays.stream(arguments).allMatch(argument -> argument.indexOf(LOST) < 0)) {
      return recovered;
    }
    String[] raw;
    try {
      raw = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1);
    } catch (IOException notLinux) {
      return recovered;
    }
    int first = raw.length - 1 - arguments.length;
    for (int i = 0; first >= 0 && i < arguments.length; i++) {
      if (arguments[i].indexOf(LOST) >= 0) {
        recovered[i] = decode(raw[first + i].getBytes(ISO_8859_1));
      }
    }
    return recovered;
  }

  /** Returns the bytes that were typed for an argument. */
  public static byte[] of(String argument) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    argument
        .codePoints()
        .forEach(
            c ->
                bytes.writeBytes(
                    (c & ~0xff) == RAW_BYTE
                        ? new byte[] {(byte) c}
                        : Character.toString(c).getBytes(UTF_8)));
    return bytes.toByteArray();
  }

  /** Returns whether an argument is valid text, with no byte that was lost or is not UTF-8. */
  static boolean isText(String argument) {
    return argument.indexOf(LOST) < 0 && UTF_8.newEncoder().canEncode(argument);
  }

  /** Returns the argument of which these are the bytes. */
  public static String decode(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    if (Arrays.equals(text.getBytes(UTF_8), bytes)) {
      return text;
    }
    StringBuilder kept = new StringBuilder();
    for (byte b : bytes) {
      kept.append((char) (b >= 0 ? b : RAW_BYTE + (b & 0xff)));
    }
    return kept.toString();
  }
}
