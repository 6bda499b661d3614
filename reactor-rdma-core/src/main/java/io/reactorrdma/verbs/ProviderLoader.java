package io.reactorrdma.verbs;

import java.util.HashMap;
import java.util.Map;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Finds the providers as services, so that this package need not know their classes. They are
 * looked for beside this class, whatever the calling thread's context class loader. Thread-safe.
 */
final class ProviderLoader {
  private static final Map<String, RdmaProvider> BY_NAME = new HashMap<>();

  static {
    ServiceLoader.load(RdmaProvider.class, RdmaProvider.class.getClassLoader())
        .forEach(provider -> BY_NAME.putIfAbsent(provider.name(), provider));
    // A tool that relocates a jar leaves its list of services behind, unless told otherwise.
    BY_NAME.computeIfAbsent("shm", name -> create(".shm.ShmProvider"));
    BY_NAME.computeIfAbsent("disni", name -> create(".disni.internal.DisniProvider"));
  }

  private ProviderLoader() {}

  static RdmaProvider named(String name) {
    RdmaProvider provider = BY_NAME.get(name);
    if (provider == null) {
      throw new IllegalStateException(
          "The %s provider has been left out of this jar. When you minimize reactor-rdma, keep META-INF/services/%s and the classes that it lists"
              .formatted(name, RdmaProvider.class.getName()));
    }
    return provider;
  }

  private static @Nullable RdmaProvider create(String belowThisPackage) {
    try {
      return Class.forName(ProviderLoader.class.getPackageName() + belowThisPackage)
          .asSubclass(RdmaProvider.class)
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException absent) {
      return null;
    }
  }
}
