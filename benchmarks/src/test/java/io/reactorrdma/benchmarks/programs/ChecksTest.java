package io.reactorrdma.benchmarks.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** What keeps a wrong reply from becoming a figure. */
class ChecksTest {
  private static final int BOTH = 2 * Pings.SIZE;

  @Test
  void echoesAreCountedHoweverTheyAreSplit() {
    for (int cut = 0; cut <= BOTH; cut++) {
      Pings pings = new Pings();
      byte[] echo = sendTwo(pings);
      assertThat(pings.check(Unpooled.wrappedBuffer(echo, 0, cut))).isEqualTo(cut / Pings.SIZE);
      assertThat(pings.check(Unpooled.wrappedBuffer(echo, cut, BOTH - cut)))
          .isEqualTo(2 - cut / Pings.SIZE);
    }
  }

  @Test
  void anyWrongByteOfAnEchoIsFound() {
    for (int at = 0; at < BOTH; at++) {
      Pings pings = new Pings();
      byte[] echo = sendTwo(pings);
      echo[at] ^= 1;
      assertThatIllegalStateException().isThrownBy(() -> pings.check(Unpooled.wrappedBuffer(echo)));
    }
  }

  @Test
  void aStreamsMessageIsRightOnlyInItsOwnPlace() {
    Cargo cargo = new Cargo(65_536);
    ByteBuf second = cargo.messages(size -> Unpooled.wrappedBuffer(new byte[size]).clear()).get(1);
    cargo.check(second, 65_536);
    assertThatIllegalStateException().isThrownBy(() -> cargo.check(second, 0));
  }

  private static byte[] sendTwo(Pings pings) {
    ByteBuffer both = ByteBuffer.allocate(BOTH);
    for (int i = 0; i < 2; i++) {
      ByteBuf ping = pings.next(UnpooledByteBufAllocator.DEFAULT);
      both.put(ByteBufUtil.getBytes(ping));
      ping.release();
    }
    return both.array();
  }
}
