package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.connection.internal.MemorySource;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.SharedDomains;
import io.reactorrdma.connection.internal.budget.Lease;
import io.reactorrdma.endpoint.MemoryRegion.Kind;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Window;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Makes an endpoint's regions and windows. Thread-safe. */
final class Registrations {
  private final WorkQueues queues;
  private final RcConnection connection;
  private final @Nullable SharedDomains sharing;

  /** Filling a new region is slow work, which on a loop would hold up other connections. */
  private final Signals offLoop;

  Registrations(WorkQueues queues, @Nullable SharedDomains sharing) {
    this.queues = queues;
    this.connection = queues.connection;
    this.sharing = sharing;
    this.offLoop = Signals.offLoop(connection.loop());
  }

  Mono<MemoryRegion> register(RegionSpec spec) {
    Kind kind = requireNonNull(spec, "spec").file() == null ? Kind.ALLOCATED : Kind.PERSISTENT;
    return handOver(() -> begin(() -> MemorySource.of(spec), spec.access(), kind, () -> {}));
  }

  Mono<MemoryRegion> register(ByteBuffer buffer, Access... access) {
    Set<Access> rights = withImplied(access);
    Callable<MemorySource> source = UserBuffers.sourceOf(buffer, rights);
    return handOver(() -> begin(source, rights, Kind.BYTE_BUFFER, () -> {}));
  }

  Mono<MemoryRegion> register(ByteBuf buffer, Access... access) {
    Set<Access> rights = withImplied(access);
    UserBuffers.check(buffer, rights);
    return handOver(
        () -> {
          UserBuffers.check(buffer, rights); // It may have been resized since.
          Callable<MemorySource> source = UserBuffers.sourceOf(buffer, rights);
          return begin(source, rights, Kind.BYTE_BUF, UserBuffers.hold(buffer));
        });
  }

  Mono<MemoryRegion> register(Path file, Access... access) {
    Set<Access> rights = withImplied(access);
    if (!file.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IllegalArgumentException(
          "Only a file of the default file system can be mapped. Copy " + file + " to one first");
    }
    if (rights.contains(Access.WINDOWS) && !rights.contains(Access.LOCAL_WRITE)) {
      throw new IllegalArgumentException(
          "Linux pins memory for windows as it does for writing, so a file needs LOCAL_WRITE beside WINDOWS");
    }
    return handOver(
        () ->
            begin(() -> MemorySource.of(file, rights), rights, Kind.FILE, () -> {})
                .thenCompose(this::load));
  }

  private CompletableFuture<MemoryRegion> load(MemoryRegion region) {
    return CompletableFuture.supplyAsync(
        () -> {
          if (region.lease.acquire()) {
            try {
              region.lease.region().bytes().load();
            } catch (IllegalStateException cutShort) {
              region.close();
              throw cutShort;
            } finally {
              region.lease.release();
            }
          }
          return region;
        },
        offLoop::emit);
  }

  private static Set<Access> withImplied(Access... access) {
    return RegionSpec.of(1, access).access();
  }

  private CompletableFuture<MemoryRegion> begin(
      Callable<MemorySource> source, Set<Access> access, Kind kind, Runnable letGo) {
    return connection
        .registrar()
        .register(source, sharing, letGo)
        .thenApply(lease -> new MemoryRegion(connection, lease, access, kind));
  }

  private Mono<MemoryRegion> handOver(Callable<CompletableFuture<MemoryRegion>> start) {
    return Handoff.of(offLoop, start, region -> region.thenAccept(MemoryRegion::close));
  }

  Mono<MemoryWindow> bindWindow(MemoryRegion region, long offset, int length, Access... access) {
    Objects.checkFromIndexSize(offset, length, region.size());
    Set<Access> rights = EnumSet.noneOf(Access.class);
    rights.addAll(RegionSpec.of(length, access).access());
    boolean writes = rights.remove(Access.LOCAL_WRITE);
    Set<Access> needed =
        writes ? Set.of(Access.WINDOWS, Access.LOCAL_WRITE) : Set.of(Access.WINDOWS);
    if (region.connection != connection
        || !region.access.containsAll(needed)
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
        queues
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
