package io.reactorrdma.verbs.shm.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReusedReadBufferTest {
  private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
  private final ReusedReadBuffer buffers = new ReusedReadBuffer();

  @AfterEach
  void nothingOfTheAllocatorsIsKept() {
    assertThat(allocator.metric().usedDirectMemory()).isZero();
  }

  private ByteBuf read(int value) {
    return buffers.newHandle().allocate(allocator).writeByte(value);
  }

  @Test
  void aReleasedBufferIsUsedAgainEmpty() {
    ByteBuf first = read(1);
    first.release();
    ByteBuf second = read(2);

    assertThat(second).isSameAs(first);
    assertThat(second.readableBytes()).isOne();
    second.release();
  }

  @Test
  void aBufferThatIsStillHeldKeepsItsBytes() {
    ByteBuf held = read(1);
    read(2).release();

    assertThat(held.readByte()).isOne();
    held.release();
  }
}
