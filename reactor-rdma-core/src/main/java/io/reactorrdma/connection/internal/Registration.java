package io.reactorrdma.connection.internal;

import io.reactorrdma.verbs.internal.Region;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A region that is made or being made, and the count of its users. Owned by the control thread. */
final class Registration {
  /** It completes on the control thread. */
  final CompletableFuture<Region> region = new CompletableFuture<>();

  final long pinnedBytes;

  /** The thread that makes and closes the region, or null if the control thread does. */
  final @Nullable Executor executor;

  /** Takes it out of its {@link SharedDomains}, if it is in one. */
  Runnable unlist = () -> {};

  int users;

  Registration(long pinnedBytes, @Nullable Executor executor) {
    this.pinnedBytes = pinnedBytes;
    this.executor = executor;
  }
}
