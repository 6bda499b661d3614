package io.reactorrdma.verbs.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads a native library that the jar carries. It blocks. */
public final class BundledLibrary {
  public static final String FOLDER_PROPERTY = "reactor.rdma.native.dir";
  public static final String RESOURCES = "/META-INF/native/reactor-rdma/";

  private BundledLibrary() {}

  /** Returns the file name of this machine's build of a library. */
  public static String fileName(String stem) {
    return "lib%s-%s.so".formatted(stem, System.getProperty("os.arch").replace("amd64", "x86_64"));
  }

  /** Returns where libraries are unpacked. */
  public static Path folder() {
    return Path.of(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
  }

  /** Returns false if the jar has no such file. */
  public static boolean load(String fileName) throws IOException {
    try (InputStream library = BundledLibrary.class.getResourceAsStream(RESOURCES + fileName)) {
      if (library == null) {
        return false;
      }
      Path folder = Files.createTempDirectory(folder(), "reactor-rdma");
      Path file = folder.resolve(fileName).toAbsolutePath();
      try {
        Files.copy(library, file);
        System.load(file.toString());
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
      return true;
    }
  }
}
