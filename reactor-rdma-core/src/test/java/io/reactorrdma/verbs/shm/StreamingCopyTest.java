package io.reactorrdma.verbs.shm;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Arrays;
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
      Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SIZE).put(0, bytes));
  private final ByteBuf target = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SIZE));

  private void copy(int from, int to, int length) {
    StreamingCopy.copy(source, from, target, to, length, Runnable::run);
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
        target.setZero(0, SIZE);

        copy(from, to, length);

        assertThat(Arrays.mismatch(ByteBufUtil.getBytes(target), expected)).isEqualTo(-1);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"1,0", "0,1", "-1,0", "0,-1"})
  void aRangePastEitherBufferIsRefused(int from, int to) {
    assertThatThrownBy(() -> copy(from, to, SIZE)).isInstanceOf(IndexOutOfBoundsException.class);
  }
}
