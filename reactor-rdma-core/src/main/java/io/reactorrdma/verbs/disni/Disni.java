package io.reactorrdma.verbs.disni;

import com.ibm.disni.util.MemoryUtils;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.disni.internal.NativeLibrary;

/** Lets a program written on DiSNI's own API run on the native library in this jar. */
public final class Disni {
  private Disni() {}

  /**
   * Loads the native library in place of {@code libdisni.so}. Call it before any use of DiSNI.
   * reactor-rdma's own servers and clients need neither this call nor the flag that it checks.
   *
   * <p>Any thread that may block can call this. The JVM lets only one class loader use DiSNI's own
   * API in this way, and the library then stays loaded until the process ends.
   *
   * @throws RdmaException if the library cannot be loaded, or the JVM lacks the flag DiSNI needs
   */
  public static void load() throws RdmaException {
    Module disni = MemoryUtils.class.getModule();
    if (!Object.class.getModule().isExported("sun.nio.ch", disni)) {
      throw new RdmaException(
          "DiSNI's own API needs a JVM flag. Start java with: --add-exports java.base/sun.nio.ch="
              + (disni.isNamed() ? disni.getName() : "ALL-UNNAMED"));
    }
    NativeLibrary.standInForLibdisni();
  }
}
