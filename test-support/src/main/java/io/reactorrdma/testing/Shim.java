package io.reactorrdma.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Steers the library in {@code test-support/cards}, which makes Soft-RoCE behave as a family of
 * card in this process and its children.
 */
public final class Shim {
  private Shim() {}

  /** Applies a profile, or none for an empty name. No device may be open. It empties the trace. */
  public static void use(String profile) {
    write("profile", profile);
    write("trace", "");
  }

  /**
   * Turns a fault on or off: {@code hold}, {@code small-mtu}, {@code crowded}, or a device's name.
   */
  public static void flag(String name, boolean on) throws IOException {
    if (on) {
      write(name, "");
    } else {
      Files.deleteIfExists(file(name));
    }
  }

  /** Returns what the shim has noted since the profile was applied. */
  public static List<String> trace() throws IOException {
    return Files.readAllLines(file("trace"));
  }

  private static void write(String name, String text) {
    try {
      Files.createDirectories(file(""));
      Files.writeString(file(name), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path file(String name) {
    String folder = System.getenv("CARD_FOLDER");
    if (folder == null) {
      throw new IllegalStateException(
          "This test needs the shim: run it with test-support/test-cards");
    }
    return Path.of(folder, name);
  }
}
