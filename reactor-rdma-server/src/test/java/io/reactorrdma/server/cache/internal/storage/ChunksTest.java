package io.reactorrdma.server.cache.internal.storage;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.server.cache.internal.storage.Chunks.Chunk;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChunksTest {
  @Test
  void aChunkThatIsGivenBackIsUsedAgain() {
    Chunks chunks = new Chunks(Long.MAX_VALUE);
    Chunk first = chunks.take();
    chunks.give(first);
    assertThat(chunks.take()).isSameAs(first);
    assertThat(first.memory().isDirect()).isTrue();
    assertThat(chunks.heldBytes()).isEqualTo(Chunks.BYTES);

    chunks.give(first);
    chunks.releaseAll();
    assertThat(first.direct().isFreed()).isTrue();
    assertThat(chunks.heldBytes()).isZero();
  }

  @Test
  void allButAFewSpareChunksAreFreed() {
    Chunks chunks = new Chunks(Long.MAX_VALUE);
    List<Chunk> taken = Stream.generate(chunks::take).limit(20).toList();
    taken.forEach(chunks::give);
    await().atMost(PATIENCE).until(() -> chunks.heldBytes() == (long) Chunks.KEPT * Chunks.BYTES);
    assertThat(taken).filteredOn(chunk -> !chunk.direct().isFreed()).hasSize(Chunks.KEPT);
    chunks.releaseAll();
  }

  @Test
  void pastItsShareOfDirectMemoryAChunkIsOnTheHeap() {
    Chunks chunks = new Chunks(Chunks.BYTES - 1);
    Chunk chunk = chunks.take();
    assertThat(chunk.memory().isDirect()).isFalse();
    assertThat(chunk.memory().capacity()).isEqualTo(Chunks.BYTES);
    chunks.give(chunk);
    chunks.releaseAll();
  }
}
