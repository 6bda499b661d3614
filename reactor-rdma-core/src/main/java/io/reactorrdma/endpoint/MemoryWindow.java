package io.reactorrdma.endpoint;

import io.reactorrdma.connection.internal.Registrar;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Window;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import reactor.core.publisher.Mono;

/**
 * A key to part of a region that can be taken back: by the peer, with {@link
 * WorkRequest#sendWithInvalidate}, or by closing it. Thread-safe.
 */
public final class MemoryWindow implements AutoCloseable {
  final Lease lease;
  final Window window;
  private final RemoteRegion descriptor;

  private MemoryWindow(Lease lease, Window window, RemoteRegion descriptor) {
    this.lease = lease;
    this.window = window;
    this.descriptor = descriptor;
  }

  /** As {@link RdmaEndpoint#bindWindow}. */
  static Mono<MemoryWindow> bind(
      WorkQueues queues, MemoryRegion region, long offset, int length, Access... access) {
    Objects.checkFromIndexSize(offset, length, region.size());
    Set<Access> rights = EnumSet.noneOf(Access.class);
    rights.addAll(RegionSpec.of(length, access).access());
    boolean writes = rights.remove(Access.LOCAL_WRITE);
    Set<Access> needed =
        writes ? Set.of(Access.WINDOWS, Access.LOCAL_WRITE) : Set.of(Access.WINDOWS);
    if (region.memory.connection != queues.connection
        || !region.memory.access.containsAll(needed)
        || rights.contains(Access.WINDOWS)) {
      throw new IllegalArgumentException(
          "A window takes remote rights, and a region of this endpoint registered with " + needed);
    }
    long address = region.descriptor().address() + offset;
    BiFunction<Lease, Window, MemoryWindow> wrap =
        (lease, window) ->
            new MemoryWindow(
                lease,
                window,
                RemoteRegion.of(address, length, window.remoteKey(), rights, RemoteRegion.WINDOW));
    Registrar registrar = queues.connection.registrar();
    return Handoff.ofCancellable(
        queues.signals,
        () -> {
          CompletableFuture<MemoryWindow> bound = new CompletableFuture<>();
          registrar
              .allocateWindow(region.memory.lease, offset, length, rights, wrap)
              .whenComplete(
                  (window, failure) -> {
                    if (failure == null) {
                      window.post(queues, WorkRequest.bind(window, region, offset, length), bound);
                    } else {
                      bound.completeExceptionally(failure);
                    }
                  });
          return bound;
        },
        MemoryWindow::close);
  }

  /** Binds the window, and closes it if that fails or {@code bound} is cancelled. */
  private void post(WorkQueues queues, WorkRequest bind, CompletableFuture<MemoryWindow> bound) {
    var binding =
        WorkStream.ofOne(queues, bind)
            .subscribe(done -> bound.complete(this), bound::completeExceptionally);
    bound.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            binding.dispose();
            close();
          }
        });
  }

  /** Returns what the peer needs in order to reach the window. */
  public RemoteRegion descriptor() {
    return descriptor;
  }

  /**
   * Destroys the window a moment later, without blocking. Its region stays registered until then. A
   * second call does nothing.
   */
  @Override
  public void close() {
    lease.close();
  }
}
