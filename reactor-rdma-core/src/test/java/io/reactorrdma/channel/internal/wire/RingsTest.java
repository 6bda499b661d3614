package io.reactorrdma.channel.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.fixtures.Fabric;
import java.util.List;
import java.util.Random;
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
  void aRingThatGrowsAtAnyMomentDeliversEveryByteInOrder() {
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      ByteBuf memory = Unpooled.wrappedBuffer(new byte[67]);
      ByteBuf sent = Unpooled.buffer();
      ByteBuf read = Unpooled.buffer();
      ReceiveRing ring = new ReceiveRing(67, 16);
      PeerRing peer = new PeerRing();
      int longestWrite = 1 + random.nextInt(12);
      for (int step = 0; step < 300; step++) {
        giveCredit(ring, peer, seed % 4 != 0, seed % 5 != 0);
        if (random.nextBoolean()) {
          byte[] bytes = new byte[(int) Math.min(peer.credit(), random.nextInt(longestWrite + 1))];
          random.nextBytes(bytes);
          memory.setBytes((int) peer.take(bytes.length), bytes);
          sent.writeBytes(bytes);
          assertThat(ring.receive(bytes.length)).as("seed %d", seed).isTrue();
        } else {
          ring.copyOut(memory, read, random.nextInt(ring.readable() + 1));
        }
      }
      ring.copyOut(memory, read, ring.readable());
      giveCredit(ring, peer, seed % 4 != 0, seed % 5 != 0);

      assertThat(read).as("seed %d", seed).isEqualTo(sent);
      assertThat(peer.credit()).as("seed %d", seed).isPositive();
    }
  }

  private static void giveCredit(ReceiveRing ring, PeerRing peer, boolean slides, boolean hasRest) {
    if (ring.isPartial() && ring.isGranted() && ring.credit() == 0) {
      ring.settleLength(hasRest);
    }
    if (slides && ring.canSlide()) {
      assertThat(!ring.needsRenewal() || peer.renew(ring.renew())).isTrue();
    } else if (ring.needsGrant()) {
      peer.register(ring.grantOffset(), ring.grant(), 0);
    }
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
