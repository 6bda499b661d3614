package io.reactorrdma.internal.memory;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Frees memory once nothing leads to it any more. Thread-safe. */
public final class Unreachable {
  /** Only the waiting actions hold the cleaner, so its thread ends some time after the last. */
  private static WeakReference<Cleaner> current = new WeakReference<>(null);

  private Unreachable() {}

  /** Runs {@code free}, which must not refer to the buffers, when all of them are garbage. */
  public static void then(List<ByteBuffer> buffers, Runnable free) {
    AtomicInteger left = new AtomicInteger(buffers.size());
    for (ByteBuffer buffer : buffers) {
      register(
          buffer,
          () -> {
            if (left.decrementAndGet() == 0) {
              free.run();
            }
          });
    }
  }

  /** Runs {@code free} once: when its owner is garbage, or earlier through the result. */
  public static synchronized Cleaner.Cleanable register(Object owner, Runnable free) {
    Cleaner cleaner = Objects.requireNonNullElseGet(current.get(), Cleaner::create);
    current = new WeakReference<>(cleaner);
    return cleaner.register(
        owner,
        () -> {
          try {
            free.run();
          } finally {
            Reference.reachabilityFence(cleaner);
          }
        });
  }
}
