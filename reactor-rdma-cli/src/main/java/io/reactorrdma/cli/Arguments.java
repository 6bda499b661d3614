package io.reactorrdma.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** What was typed, as it was typed. */
final class Arguments {
  static final String PASSWORD_VARIABLE = "REACTOR_RDMA_PASSWORD";

  /** What the JVM puts for bytes that its locale cannot read: in the C locale, all but ASCII. */
  private static final char LOST = '\uFFFD';

  /** A byte that is not UTF-8 is kept as this lone surrogate plus its value. */
  private static final int RAW_BYTE = 0xDC00;

  private Arguments() {}

  /** Reads the arguments again from the kernel if the JVM lost any of their bytes. */
  static String[] recover(String[] arguments) {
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
  static byte[] bytes(String argument) {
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

  /** Returns the option's password, or else the environment's, or null. Empty means none. */
  static @Nullable String password(@Nullable String option) {
    String password = option != null ? option : System.getenv(PASSWORD_VARIABLE);
    if (password == null || password.isEmpty()) {
      return null;
    } else if (password.indexOf(LOST) >= 0 || !UTF_8.newEncoder().canEncode(password)) {
      throw new IllegalArgumentException(
          "The password cannot be read as text; use UTF-8, and set LC_ALL=C.UTF-8");
    }
    return password;
  }

  private static String decode(byte[] bytes) {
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

  /** Reads a port number. */
  static final class Port implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!text.matches("[0-9]{1,5}") || Integer.parseInt(text) > 65_535) {
        throw new TypeConversionException("'" + text + "' is not a port; give 0 to 65535");
      }
      return Integer.valueOf(text);
    }
  }
}
