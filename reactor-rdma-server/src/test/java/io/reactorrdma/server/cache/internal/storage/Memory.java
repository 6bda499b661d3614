package io.reactorrdma.server.cache.internal.storage;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Direct memory for a test of one part of the cache, freed when the test ends. */
final class Memory implements AfterEachCallback {
  final Chunks chunks = new Chunks(Long.MAX_VALUE);
  private final List<Runnable> clears = new ArrayList<>();

  static byte[] bytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  Pages pages() {
    Pages pages = new Pages(chunks);
    clears.add(pages::clear);
    return pages;
  }

  Shard shard(Budget budget) {
    Shard shard = new Shard(chunks, budget, new SipHash(1, 2), () -> {});
    clears.add(shard::clear);
    return shard;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    clears.forEach(Runnable::run);
    chunks.releaseAll();
  }
}
