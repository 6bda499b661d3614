package io.reactorrdma.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.resp.RespProtocolException;
import io.reactorrdma.resp.internal.InlineCommand;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jline.reader.impl.history.DefaultHistory;
import org.jspecify.annotations.Nullable;

/**
 * The prompt's history, which leaves out lines that may hold a secret. Owned by the main thread.
 */
final class CommandHistory extends DefaultHistory {
  static final String VARIABLE = "REACTOR_RDMA_HISTFILE";

  /** JLine lets the file grow a quarter beyond this before it drops the oldest lines. */
  static final int MAX_LINES = 1000;

  static final int MAX_LINE_CHARS = 4096;

  private static final String SECRET_SETTING =
      "requirepass|(master|primary)(auth|user)|tls-(client-)?key-file-pass|(sentinel|auth)-(pass|user)";

  @Override
  public void add(Instant time, String line) {
    if (line.length() <= MAX_LINE_CHARS && !holdsSecret(line)) {
      super.add(time, line);
    }
  }

  /** Covers the commands that valkey-cli keeps out of its history, and mistyped forms of them. */
  private static boolean holdsSecret(String line) {
    byte[][] words = split(line);
    List<String> keywords =
        Arrays.stream(words)
            .skip(Session.startsWithCount(words) ? 1 : 0)
            .map(Session::keyword)
            .toList();
    String secretWord =
        switch (keywords.isEmpty() ? "" : keywords.get(0)) {
          case "auth", "hello", "migrate" -> "auth2?";
          case "acl" -> "(set|get|del)user";
          case "config", "sentinel" -> SECRET_SETTING;
          default -> null;
        };
    return secretWord != null && keywords.stream().anyMatch(word -> word.matches(secretWord));
  }

  private static byte[][] split(String line) {
    byte[] bytes = line.getBytes(UTF_8);
    try {
      return InlineCommand.split(bytes, bytes.length);
    } catch (RespProtocolException unclosedQuote) {
      return split(line.replace('"', ' ').replace('\'', ' '));
    }
  }

  /**
   * Returns the history file, which it creates for its owner alone if it is missing. Returns null
   * if there is to be none, or after a warning if it cannot be used.
   */
  static @Nullable Path file(PrintStream err) {
    Map<String, String> environment = System.getenv();
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    String name = environment.getOrDefault(VARIABLE, home + "/.reactor-rdma_history");
    if (name.isEmpty() || name.equals("/dev/null")) {
      return null;
    }
    try {
      Path file = Path.of(name);
      if (!Files.exists(file)) {
        Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      }
      // JLine shortens the file by replacing it, which must not happen to a link or a device.
      if (Files.isRegularFile(file) && Files.isReadable(file) && Files.isWritable(file)) {
        return file.toRealPath();
      }
    } catch (IOException | InvalidPathException | UnsupportedOperationException e) {
      // The warning below names the file and the fix.
    }
    err.printf(
        "reactor-rdma: history is not saved, as %s cannot be written; set %s to another file%n",
        name, VARIABLE);
    return null;
  }
}
