package io.reactorrdma.internal.memory;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Frees memory once no buffer leads to it any more. Thread-safe. */
public final class Unreachable {
  /** Only the waiting actions hold the cleaner, so its thread ends some time after the last. */
  private static WeakReference<Cleaner> current = new WeakReference<>(null);

  private Unreachable() {}

  /** Runs {@code free}, which must not refer to the buffers, when all of them are garbage. */
  public static synchronized void then(List<ByteBuffer> buffers, Runnable free) {
    Cleaner cleaner = Objects.requireNonNullElseGet(current.get(), Cleaner::create);
    current = new WeakReference<>(cleaner);
    AtomicInteger left = new AtomicInteger(buffers.size());
    for (ByteBuffer buffer : buffers) {
      cleaner.register(
          buffer,
          () -> {
            try {
              if (left.decrementAndGet() == 0) {
                free.run();
              }
            } finally {
              Reference.reachabilityFence(cleaner);
            }
          });
    }
  }
}
