package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.endpoint.internal.connection.RcConnection;
import io.reactorrdma.endpoint.internal.memory.Lease;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Window;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import reactor.core.publisher.Mono;

/** Makes an endpoint's regions and windows. Thread-safe. */
final class Registrations {
  private final RdmaEndpoint endpoint;
  private final RcConnection connection;

  Registrations(RdmaEndpoint endpoint, RcConnection connection) {
    this.endpoint = endpoint;
    this.connection = connection;
  }

  Mono<MemoryRegion> register(RegionSpec spec) {
    requireNonNull(spec, "spec");
    // Filling a new region is slow work, which on a loop would hold up other connections.
    return Handoff.of(
        Signals.offLoop(connection.loop()),
        () ->
            connection
                .registrar()
                .allocate(spec)
                .thenApply(lease -> new MemoryRegion(connection, lease, spec)),
        region -> region.thenAccept(MemoryRegion::close));
  }

  Mono<MemoryWindow> bindWindow(MemoryRegion region, int offset, int length, Access... access) {
    Objects.checkFromIndexSize(offset, length, region.length());
    Set<Access> rights = EnumSet.noneOf(Access.class);
    rights.addAll(RegionSpec.of(length, access).access());
    boolean writes = rights.remove(Access.LOCAL_WRITE);
    Set<Access> needed =
        writes ? Set.of(Access.WINDOWS, Access.LOCAL_WRITE) : Set.of(Access.WINDOWS);
    if (region.connection != connection
        || !region.spec.access().containsAll(needed)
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
    return Handoff.of(
        Signals.on(connection.loop()),
        () -> {
          CompletableFuture<MemoryWindow> bound = new CompletableFuture<>();
          connection
              .registrar()
              .allocateWindow(region.lease, offset, length, rights, wrap)
              .whenComplete(
                  (window, failure) -> {
                    if (failure == null) {
                      bind(window, WorkRequest.bind(window, region, offset, length), bound);
                    } else {
                      bound.completeExceptionally(failure);
                    }
                  });
          return bound;
        },
        bound -> {
          if (!bound.cancel(false)) {
            bound.thenAccept(MemoryWindow::close);
          }
        });
  }

  /** Binds the window, and closes it if that fails or {@code bound} is cancelled. */
  private void bind(MemoryWindow window, WorkRequest bind, CompletableFuture<MemoryWindow> bound) {
    var binding =
        endpoint
            .execute(bind)
            .subscribe(done -> bound.complete(window), bound::completeExceptionally);
    bound.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            binding.dispose();
            window.close();
          }
        });
  }
}
