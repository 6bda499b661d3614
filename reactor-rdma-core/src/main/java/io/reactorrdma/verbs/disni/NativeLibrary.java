package io.reactorrdma.verbs.disni;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.verbs.RdmaUnavailableException;
import io.reactorrdma.verbs.disni.internal.DisniVerbs;
import io.reactorrdma.verbs.internal.BundledLibrary;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Unpacks the JNI library from the jar and loads it, once. It blocks. Thread-safe. */
final class NativeLibrary {
  private static final BundledLibrary LIBRARY = BundledLibrary.named("reactor-rdma");

  private static boolean loaded;
  private static volatile @Nullable DisniVerbs verbs;

  private NativeLibrary() {}

  /** Makes {@link Native} and {@link #verbs} usable. */
  static synchronized void load() throws RdmaUnavailableException {
    if (verbs != null) {
      return;
    }
    String system = System.getProperty("os.name");
    if (!system.equals("Linux")) {
      throw LoadFailures.notLinux(system);
    }
    if (!LIBRARY.isInJar()) {
      throw LoadFailures.notInJar(
          LIBRARY.fileName(), BundledLibrary.processor(), BundledLibrary.missingAtBuild());
    }
    try {
      if (!loaded) {
        LIBRARY.load();
        loaded = true;
      }
      verbs = LIBRARY.load(NativeLibrary::bind);
    } catch (UnsatisfiedLinkError e) {
      throw LoadFailures.notLinked(LIBRARY.fileName(), e);
    } catch (IllegalCallerException e) {
      throw LoadFailures.accessDenied(e);
    }
  }

  private static DisniVerbs bind(Path library) throws RdmaUnavailableException {
    try {
      Native.errorText(0);
      return DisniClassLoader.loadVerbs(library);
    } catch (UnsatisfiedLinkError e) {
      throw LoadFailures.relocated(e);
    }
  }

  /** Returns DiSNI's verbs, once the library is loaded. */
  static DisniVerbs verbs() {
    return requireNonNull(verbs);
  }
}
