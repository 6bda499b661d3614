package io.reactorrdma.verbs.disni.internal;

import com.ibm.disni.RdmaEndpoint;
import com.ibm.disni.verbs.impl.NativeDispatcher;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * Defines the provider's private copy of DiSNI, and tells the JVM where that copy's library is.
 *
 * <p>DiSNI calls {@code System.loadLibrary("disni")}, and the JVM gives a library to one class
 * loader only. {@link #findLibrary} is the supported way to answer that call with a file of our
 * own, so any number of applications in one JVM can each have one. It also leaves the application's
 * own DiSNI, and any {@code libdisni.so} that it uses, alone.
 */
final class DisniClassLoader extends ClassLoader {
  private static final String DISNI = RdmaEndpoint.class.getPackageName() + ".";
  private static final String CALLS = DisniCalls.class.getName();

  private final Path library;

  private DisniClassLoader(Path library) {
    super("reactor-rdma-disni", DisniClassLoader.class.getClassLoader());
    this.library = library;
  }

  /** Loads DiSNI with the library, whose file is not needed afterwards. */
  static DisniVerbs loadVerbs(Path library) throws ReflectiveOperationException {
    DisniClassLoader loader = new DisniClassLoader(library);
    // On the module path, the private DisniCalls could not otherwise see its interface.
    DisniVerbs.class
        .getModule()
        .addExports(DisniVerbs.class.getPackageName(), loader.getUnnamedModule());
    NativeLibrary.bindDisni(loader.loadClass(NativeDispatcher.class.getName()));
    return loader.loadClass(CALLS).asSubclass(DisniVerbs.class).getConstructor().newInstance();
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith(DISNI) && !name.startsWith(CALLS)) {
      return super.loadClass(name, resolve);
    }
    Class<?> known = findLoadedClass(name);
    return known != null ? known : define(name);
  }

  private Class<?> define(String name) throws ClassNotFoundException {
    try (InputStream file = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
      if (file == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = file.readAllBytes();
      return defineClass(
          name, bytes, 0, bytes.length, DisniClassLoader.class.getProtectionDomain());
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  @Override
  protected String findLibrary(String name) {
    return library.toString();
  }
}
