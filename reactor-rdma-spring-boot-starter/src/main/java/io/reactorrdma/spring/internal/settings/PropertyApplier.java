package io.reactorrdma.spring.internal.settings;

import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.ssl.NoSuchSslBundleException;

/**
 * Applies the properties under one prefix to a builder or an immutable value, and names the one
 * that is refused. Not thread-safe.
 */
public final class PropertyApplier<T> {
  private final String prefix;
  private T target;

  /** Starts from {@code target}. The prefix is used only to name a refused property. */
  public PropertyApplier(String prefix, T target) {
    this.prefix = prefix;
    this.target = target;
  }

  /**
   * Applies the value, unless it is null.
   *
   * @throws InvalidConfigurationPropertyValueException if the setter refuses the value
   */
  public <V> PropertyApplier<T> set(String name, @Nullable V value, BiFunction<T, V, T> setter) {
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

  /** Returns the target with every value applied. */
  public T result() {
    return target;
  }

  /** Returns the result as the application's customizers have changed it, in their order. */
  public <C> T customize(ObjectProvider<C> customizers, BiFunction<C, T, T> call) {
    customizers.orderedStream().forEachOrdered(each -> target = call.apply(each, target));
    return target;
  }
}
