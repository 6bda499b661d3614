package io.reactorrdma.verbs;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * An implementation of the RDMA verbs. Unless one is named in the settings, the address picks it: a
 * loopback address means {@link #shm()} and any other means {@link #disni()}.
 *
 * <p>Not for implementing outside this library.
 */
public interface RdmaProvider {
  /** Returns the provider that connects one user's processes on one host through shared memory. */
  static RdmaProvider shm() {
    return ProviderLoader.named("shm");
  }

  /** Returns the provider for real RDMA devices. Its native library is loaded on first use. */
  static RdmaProvider disni() {
    return ProviderLoader.named("disni");
  }

  /** Returns {@code "shm"} or {@code "disni"}. */
  String name();

  /**
   * Returns why this provider cannot be used here and how to fix that, or null if it can. This may
   * load a library and read files, so do not call it on an event loop.
   */
  @Nullable Throwable unavailabilityCause();

  /** Returns whether {@link #unavailabilityCause()} is null. */
  default boolean isAvailable() {
    return unavailabilityCause() == null;
  }

  /**
   * Returns what the devices report from now on, on the library's timer threads. The connections
   * concerned are ended whether or not anyone subscribes, so cancelling affects only the
   * subscriber. It fails if the provider is unavailable, or if the subscriber falls 256 events
   * behind.
   */
  Flux<DeviceEvent> deviceEvents();
}
