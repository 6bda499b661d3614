package io.reactorrdma.verbs.disni;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.BundledLibrary;
import java.io.IOException;
import java.io.InputStream;

/** Unpacks the JNI library from the jar and loads it, once. Thread-safe. */
final class NativeLibrary {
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
    String name = BundledLibrary.fileName("reactor-rdma");
    try {
      if (!BundledLibrary.load(name)) {
        throw notBuilt(name);
      }
      loaded = true;
    } catch (RdmaException e) {
      throw e;
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new RdmaException("Cannot load " + name + " (" + e + "). " + advice(e), e);
    }
  }

  private static RdmaException notBuilt(String name) throws IOException {
    try (InputStream note =
        NativeLibrary.class.getResourceAsStream(BundledLibrary.RESOURCES + "missing.txt")) {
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

  private static String advice(Throwable failure) {
    String message = String.valueOf(failure.getMessage());
    if (message.contains("libibverbs") || message.contains("librdmacm")) {
      return "Install rdma-core's libraries (on Debian: libibverbs1 librdmacm1 ibverbs-providers)";
    }
    return "It is unpacked in %s, which must be writable and not mounted noexec: -D%s names another"
        .formatted(BundledLibrary.folder(), BundledLibrary.FOLDER_PROPERTY);
  }
}
