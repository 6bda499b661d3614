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

class WindowsTest {
  @Test
  void nothingMayArriveBeforeTheFirstGrant() {
    ReceiveWindow window = new ReceiveWindow(14, 14);

    assertThat(window.needsGrant()).isTrue();
    assertThat(window.receive(1)).isFalse();
  }

  @Test
  void aGrantIsDueOnlyWhenTheLastByteHasBeenDelivered() {
    ReceiveWindow window = new ReceiveWindow(14, 14);
    window.grant();
    assertThat(window.receive(14)).isTrue();
    window.deliver(13);
    assertThat(window.needsGrant()).isFalse();

    window.deliver(1);

    assertThat(window.needsGrant()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {5, Integer.MAX_VALUE, Integer.MIN_VALUE, -1, -10})
  void anImmediateCannotWrapBackIntoTheWindow(int immediate) {
    ReceiveWindow window = new ReceiveWindow(14, 14);
    window.grant();
    window.receive(10);

    assertThat(window.receive(immediate)).isFalse();
    assertThat(window.readable()).isEqualTo(10);
  }

  @Test
  void aRegistrationFromValkeyResetsTheSendWindow() {
    String captured =
        "0003000000000000" + "0000000000000000" + "00007f1c08013000" + "0010000000000477";
    ByteBuf message = Unpooled.wrappedBuffer(ByteBufUtil.decodeHexDump(captured));
    SendWindow window = new SendWindow();
    window.register(1, 2, 3);
    window.take(1);

    window.register(
        ControlMessage.address(message, 0),
        ControlMessage.length(message, 0),
        ControlMessage.key(message, 0));

    assertThat(List.of(window.take(16), window.take(1), window.credit()))
        .containsExactly(0x7f1c08013000L, 0x7f1c08013010L, (1L << 20) - 17);
    ByteBuf ours = Unpooled.wrappedBuffer(Fabric.randomBytes(32));
    ControlMessage.putRegistration(ours, 0, window.base(), 1 << 20, window.key());
    assertThat(ByteBufUtil.hexDump(ours)).isEqualTo(captured);
  }
}
