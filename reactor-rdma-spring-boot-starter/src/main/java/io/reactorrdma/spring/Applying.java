package io.reactorrdma.spring;

import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.ssl.NoSuchSslBundleException;

/**
 * Applies the properties under one prefix to a builder or an immutable value, and names the one
 * that is refused. Not thread-safe.
 */
final class Applying<T> {
  private final String prefix;
  private T target;

  Applying(String prefix, T target) {
    this.prefix = prefix;
    this.target = target;
  }

  /** Applies the value, unless it is null. */
  <V> Applying<T> set(String name, @Nullable V value, BiFunction<T, V, T> setter) {
    if (value != null) {
      try {
        target = setter.apply(target, value);
      } catch (IllegalArgumentException | ArithmeticException | NoSuchSslBundleException e) {
        throw new InvalidConfigurationPropertyValueException(
            prefix + "." + name, value, e.getMessage());
      }
    }
    return this;
  }

  T result() {
    return target;
  }
}
