package io.reactorrdma.channel.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.fixtures.Fabric;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingsTest {
  @Test
  void nothingMayArriveBeforeTheFirstGrant() {
    ReceiveRing ring = new ReceiveRing(14, 14);

    assertThat(ring.needsGrant()).isTrue();
    assertThat(ring.receive(1)).isFalse();
  }

  @Test
  void aGrantIsDueOnlyWhenTheLastByteHasBeenDelivered() {
    ReceiveRing ring = new ReceiveRing(14, 14);
    ring.grant();
    assertThat(ring.receive(14)).isTrue();
    ring.deliver(13);
    assertThat(ring.needsGrant()).isFalse();

    ring.deliver(1);

    assertThat(ring.needsGrant()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {5, Integer.MAX_VALUE, Integer.MIN_VALUE, -1, -10})
  void anImmediateCannotWrapBackIntoTheWindow(int immediate) {
    ReceiveRing ring = new ReceiveRing(14, 14);
    ring.grant();
    ring.receive(10);

    assertThat(ring.receive(immediate)).isFalse();
    assertThat(ring.readable()).isEqualTo(10);
  }

  @Test
  void aRegistrationFromValkeyResetsTheSendWindow() {
    String captured =
        "0003000000000000" + "0000000000000000" + "00007f1c08013000" + "0010000000000477";
    ByteBuf message = Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(captured));
    PeerRing ring = new PeerRing();
    ring.register(1, 2, 3);
    ring.take(1);

    ring.register(
        ControlMessage.address(message, 0),
        ControlMessage.length(message, 0),
        ControlMessage.key(message, 0));

    assertThat(List.of(ring.take(16), ring.take(1), ring.credit()))
        .containsExactly(0x7f1c08013000L, 0x7f1c08013010L, (1L << 20) - 17);
    ByteBuf ours = Unpooled.wrappedBuffer(Fabric.randomBytes(32));
    ControlMessage.putRegistration(ours, 0, ring.base(), 1 << 20, ring.key());
    assertThat(ByteBufUtil.hexDump(ours)).isEqualTo(captured);
  }
}
