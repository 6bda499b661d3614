package io.reactorrdma.verbs.shm.internal.memory;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class StreamingCopyTest {
  private static final int SIZE = StreamingCopy.SHORTEST + 256;

  private final byte[] bytes = randomBytes(SIZE);
  private final ByteBuf source =
      ByteBufAllocator.DEFAULT.directBuffer(SIZE, SIZE).writeBytes(bytes);
  private final ByteBuffer target = ByteBuffer.allocateDirect(SIZE);

  private boolean copy(int from, int to, int length) {
    return StreamingCopy.tryCopy(source, from, target, to, length, Runnable::run);
  }

  @BeforeEach
  void load() {
    copy(0, 0, SIZE);
    await().atMost(PATIENCE).until(StreamingCopy::isLoaded);
  }

  @Test
  void atEveryAlignmentItCopiesItsBytesAndNoOthers() {
    for (int to = 0; to <= 64; to++) {
      for (int extra = 0; extra <= 64; extra++) {
        int from = (to + extra) % 17;
        int length = StreamingCopy.SHORTEST + extra;
        byte[] expected = new byte[SIZE];
        System.arraycopy(bytes, from, expected, to, length);
        target.put(0, new byte[SIZE]);

        assertThat(copy(from, to, length)).isTrue();

        assertThat(target.mismatch(ByteBuffer.wrap(expected))).isEqualTo(-1);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"1,0", "0,1", "-1,0", "0,-1"})
  void aRangePastEitherBufferIsRefused(int from, int to) {
    assertThatThrownBy(() -> copy(from, to, SIZE)).isInstanceOf(IndexOutOfBoundsException.class);
  }

  @Test
  void memoryThatMayBeAMappedFileIsLeftToTheJvm() {
    ByteBuf foreign = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SIZE));

    assertThat(StreamingCopy.tryCopy(foreign, 0, target, 0, SIZE, Runnable::run)).isFalse();
  }

  @AfterEach
  void release() {
    source.release();
  }
}
