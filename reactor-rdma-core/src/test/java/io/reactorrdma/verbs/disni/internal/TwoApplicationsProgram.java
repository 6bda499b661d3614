package io.reactorrdma.verbs.disni.internal;

import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import reactor.core.Exceptions;

/** Two copies of the library, each in its own class loader, try to pin 5 MiB each. */
public final class TwoApplicationsProgram implements Function<String, String> {
  @Override
  public String apply(String address) {
    RdmaEndpoint endpoint =
        RdmaEndpoints.create().resolve(new InetSocketAddress(address, 1)).block();
    try {
      return "pinned " + endpoint.register(5 << 20).block().size();
    } catch (RuntimeException e) {
      return Exceptions.unwrap(e).getMessage()
          + "; pinned "
          + endpoint.register(4096).block().size();
    }
  }

  /** Returns a loader with its own copy of the library, which may hide DiSNI's class files. */
  static ClassLoader application(boolean hidesClassFiles) throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":", -1)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    return new URLClassLoader(classPath.toArray(URL[]::new)) {
      @Override
      protected synchronized Class<?> loadClass(String name, boolean resolve)
          throws ClassNotFoundException {
        if (!name.startsWith("io.reactorrdma.")) {
          return super.loadClass(name, resolve);
        }
        Class<?> known = findLoadedClass(name);
        return known != null ? known : findClass(name);
      }

      @Override
      public URL getResource(String name) {
        return hidesClassFiles && name.startsWith("com/ibm/") ? null : super.getResource(name);
      }
    };
  }

  @SuppressWarnings("unchecked")
  public static void main(String[] arguments) throws Exception {
    Object second =
        application(false)
            .loadClass(TwoApplicationsProgram.class.getName())
            .getConstructor()
            .newInstance();
    System.out.println("first: " + new TwoApplicationsProgram().apply(arguments[0]));
    System.out.println("second: " + ((Function<String, String>) second).apply(arguments[0]));
  }
}
