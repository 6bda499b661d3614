package io.reactorrdma.verbs.disni;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.verbs.RdmaException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Unpacks the JNI library from the jar and loads it, once. Thread-safe. */
final class NativeLibrary {
  private static final String FOLDER_PROPERTY = "reactor.rdma.native.dir";
  private static final String RESOURCES = "/META-INF/native/reactor-rdma/";

  private static boolean loaded;

  private NativeLibrary() {}

  static synchronized void load() throws RdmaException {
    if (loaded) {
      return;
    }
    String system = System.getProperty("os.name");
    if (!system.equals("Linux")) {
      throw new RdmaException("Real RDMA needs Linux, and this is " + system);
    }
    String architecture = System.getProperty("os.arch").replace("amd64", "x86_64");
    String name = "libreactor-rdma-" + architecture + ".so";
    Path folder =
        Path.of(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
    try (InputStream library = NativeLibrary.class.getResourceAsStream(RESOURCES + name)) {
      if (library == null) {
        throw notBuilt(name);
      }
      unpackAndLoad(library, folder, name);
      loaded = true;
    } catch (RdmaException e) {
      throw e;
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new RdmaException("Cannot load " + name + " (" + e + "). " + advice(e, folder), e);
    }
  }

  private static void unpackAndLoad(InputStream library, Path parent, String name)
      throws IOException {
    Path folder = Files.createTempDirectory(parent, "reactor-rdma");
    Path file = folder.resolve(name).toAbsolutePath();
    try {
      Files.copy(library, file);
      System.load(file.toString());
    } finally {
      Files.deleteIfExists(file);
      Files.delete(folder);
    }
  }

  private static RdmaException notBuilt(String name) throws IOException {
    try (InputStream note = NativeLibrary.class.getResourceAsStream(RESOURCES + "missing.txt")) {
      String why =
          note == null
              ? "it was built for another kind of machine"
              : "it was built without " + new String(note.readAllBytes(), UTF_8);
      return new RdmaException(
          "This copy of reactor-rdma lacks its native library %s, because %s. Install gcc, "
                  .formatted(name, why)
              + "libibverbs-dev and librdmacm-dev, then build again with 'mvn package'");
    }
  }

  private static String advice(Throwable failure, Path folder) {
    String message = String.valueOf(failure.getMessage());
    if (message.contains("libibverbs") || message.contains("librdmacm")) {
      return "Install rdma-core's libraries (on Debian: libibverbs1 librdmacm1 ibverbs-providers)";
    }
    return "It is unpacked in %s, which must be writable and not mounted noexec: -D%s names another"
        .formatted(folder, FOLDER_PROPERTY);
  }
}
