package io.reactorrdma.verbs.disni.internal;

import static java.util.Objects.requireNonNull;

import com.ibm.disni.verbs.impl.NativeDispatcher;
import io.reactorrdma.internal.library.BundledLibrary;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaUnavailableException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Unpacks the JNI library from the jar and loads it, once. It blocks. Thread-safe. */
public final class NativeLibrary {
  private static final BundledLibrary LIBRARY = BundledLibrary.named("libreactor-rdma");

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
        LIBRARY.loadFor(Native.class);
        BundledLibrary.bind(
            Native.class, "Java_io_reactorrdma_verbs_disni_internal_Native_", Native::bindMethod);
        loaded = true;
      }
      verbs = LIBRARY.load(NativeLibrary::startDisni);
    } catch (UnsatisfiedLinkError e) {
      throw LoadFailures.notLinked(LIBRARY.fileName(), e);
    } catch (IllegalCallerException e) {
      throw LoadFailures.accessDenied(e);
    }
  }

  private static DisniVerbs startDisni(Path library) throws RdmaUnavailableException {
    try {
      Native.errorText(0);
      return DisniClassLoader.loadVerbs(library);
    } catch (VirtualMachineError e) {
      throw e;
    } catch (ReflectiveOperationException | RuntimeException | Error e) {
      // A native image refuses to define a class with an Error of its own.
      throw LoadFailures.noDisni(e);
    }
  }

  /** Makes the library serve the application's own copy of DiSNI too. */
  public static void standInForLibdisni() throws RdmaException {
    load();
    if (!Native.standInForLibdisni()) {
      throw new RdmaException("Cannot put the native library in the place of libdisni.so");
    }
    bindDisni(NativeDispatcher.class);
  }

  /** Binds the native methods of a copy of DiSNI's {@code NativeDispatcher}. */
  static void bindDisni(Class<?> dispatcher) {
    BundledLibrary.bind(
        dispatcher, "Java_com_ibm_disni_verbs_impl_NativeDispatcher_", Native::bindMethod);
  }

  /** Returns DiSNI's verbs, once the library is loaded. */
  static DisniVerbs verbs() {
    return requireNonNull(verbs);
  }
}
