package io.reactorrdma.verbs;

import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.Collectors;

/**
 * Finds the providers as services, so that this package need not know their classes. They are
 * looked for beside this class, whatever the calling thread's context class loader. Thread-safe.
 */
final class ProviderLoader {
  private static final Map<String, RdmaProvider> BY_NAME =
      ServiceLoader.load(RdmaProvider.class, RdmaProvider.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .collect(
              Collectors.toUnmodifiableMap(
                  RdmaProvider::name, provider -> provider, (first, second) -> first));

  private ProviderLoader() {}

  static RdmaProvider named(String name) {
    RdmaProvider provider = BY_NAME.get(name);
    if (provider == null) {
      throw new IllegalStateException(
          "The %s provider is not listed in META-INF/services/%s. Keep that file when you repackage reactor-rdma (maven-shade-plugin: ServicesResourceTransformer)"
              .formatted(name, RdmaProvider.class.getName()));
    }
    return provider;
  }
}
