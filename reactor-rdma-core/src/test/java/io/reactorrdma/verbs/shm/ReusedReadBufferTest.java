package io.reactorrdma.verbs.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReusedReadBufferTest {
  private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
  private final EmbeddedChannel socket = new EmbeddedChannel();

  @BeforeEach
  void install() {
    ReusedReadBuffer.install(socket);
  }

  @AfterEach
  void nothingIsKeptAfterTheClose() {
    socket.close();

    assertThat(allocator.metric().usedDirectMemory()).isZero();
  }

  private ByteBuf read(int value) {
    return socket
        .config()
        .getRecvByteBufAllocator()
        .newHandle()
        .allocate(allocator)
        .writeByte(value);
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
    assertThat(held.release()).isTrue();
  }

  @Test
  void aReadAfterTheCloseOwnsItsBuffer() {
    socket.close();

    assertThat(read(1).release()).isTrue();
  }
}
