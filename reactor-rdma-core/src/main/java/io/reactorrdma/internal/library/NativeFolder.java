package io.reactorrdma.internal.library;

import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.RdmaUnavailableException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A folder into which native libraries are unpacked, and the property that names another. Its
 * methods block. Immutable.
 */
public record NativeFolder(Path path, String property) {
  private static final String OURS = "reactor.rdma.native.dir";
  private static final String NETTYS = "io.netty.native.workdir";

  /** Returns the folder for this jar's libraries: Netty's, unless our own property names one. */
  public static NativeFolder ours() {
    String named = System.getProperty(OURS);
    return named == null ? nettys() : new NativeFolder(Path.of(named), OURS);
  }

  /** Returns the folder that Netty uses for its epoll library. */
  public static NativeFolder nettys() {
    String temporary = System.getProperty("io.netty.tmpdir", System.getProperty("java.io.tmpdir"));
    return new NativeFolder(Path.of(System.getProperty(NETTYS, temporary)), NETTYS);
  }

  /** Makes a folder inside this one that only this user can enter. */
  Path createPrivateFolder() throws IOException {
    if (!Files.isDirectory(path)) {
      Files.createDirectories(path);
    }
    return Files.createTempDirectory(path, "reactor-rdma");
  }

  /** Returns why no library can be loaded from here, or null if the folder is not at fault. */
  public @Nullable RdmaUnavailableException fault(Throwable loadFailure) {
    try {
      Path probe = Files.createTempFile(path, "reactor-rdma", null);
      try {
        // Linux answers that a file is not executable if its mount forbids that.
        return !probe.toFile().setExecutable(true) || Files.isExecutable(probe)
            ? null
            : unusable("it is mounted noexec", loadFailure);
      } finally {
        Files.delete(probe);
      }
    } catch (IOException e) {
      return unwritable(e);
    }
  }

  RdmaUnavailableException unwritable(IOException failure) {
    return unusable("a file cannot be written there (" + failure + ")", failure);
  }

  private RdmaUnavailableException unusable(String why, Throwable cause) {
    return new RdmaUnavailableException(
        Reason.FOLDER,
        "Native libraries cannot be loaded from %s, because %s".formatted(path, why),
        "Name a folder that is writable and allows execution with -D%s=FOLDER".formatted(property),
        cause);
  }
}
