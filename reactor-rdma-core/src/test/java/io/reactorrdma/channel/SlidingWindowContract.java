package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the sliding window is agreed on and used, seen from a peer that speaks by hand. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class SlidingWindowContract extends WireFixture {
  private static final RdmaSettings SIXTEEN = QUIET.withWindowMemory(32);

  SlidingWindowContract(Fabric fabric) {
    super(fabric);
  }

  private static ByteBuffer features(int opcode, long bits) {
    return control(opcode).putShort(2, (short) 0x5252).putLong(24, bits);
  }

  private ByteBuffer openSliding() {
    ByteBuffer window = open(SIXTEEN);
    sendControl(features(0, 0));
    assertThat(nextControl()).isEqualTo(features(0, 1));
    sendControl(features(1, 1));
    return window;
  }

  private void renew(int bytes) {
    peer.send(batch -> batch.addSend(0, Opcode.SEND_WITH_IMMEDIATE, false).immediate(bytes));
  }

  private int nextRenewal() {
    RawEnd.Done done = peer.next();
    assertThat(List.of(done.arrival(), done.length()))
        .containsExactly(Opcode.SEND_WITH_IMMEDIATE, 0);
    return done.immediate();
  }

  @Test
  void deliveredBytesAreRenewedFromAQuarterOfTheWindowAndTheWindowWraps() {
    ByteBuffer window = openSliding();
    byte[] bytes = randomBytes(20);

    write(window, 0, Arrays.copyOf(bytes, 3), 3);
    server.awaitBytes(3);
    assertThatNothingMoreComes();
    write(window, 3, Arrays.copyOfRange(bytes, 3, 10), 7);
    assertThat(nextRenewal()).isEqualTo(10);
    write(window, 10, Arrays.copyOfRange(bytes, 10, 16), null);
    write(window, 0, Arrays.copyOfRange(bytes, 16, 20), 10);

    assertThat(nextRenewal()).isEqualTo(10);
    assertThat(server.awaitBytes(20)).isEqualTo(bytes);
  }

  @Test
  void bytesThatHaveNotBeenDeliveredAreNotRenewed() {
    ByteBuffer window = openSliding();
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));

    write(window, 0, randomBytes(16), 16);

    assertThatNothingMoreComes();
    server.channel.read();
    assertThat(nextRenewal()).isEqualTo(16);
  }

  @Test
  void aWriterUsesExactlyWhatIsRenewed() {
    openSliding();
    Region window = offerWindow(8, 8);
    byte[] bytes = randomBytes(20);
    server.send(bytes);
    readFrom(window, 8);

    renew(3);

    assertThat(readFrom(window, 3)).isEqualTo(Arrays.copyOfRange(bytes, 8, 11));
    assertThatNothingMoreComes();
    server.channel.config().setOption(ChannelOption.SO_LINGER, 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void renewingWhatWasNeverSentEndsTheConnection(int bytes) {
    openSliding();
    offerWindow(8, 8);

    renew(bytes);

    assertThat(server.awaitFailure()).hasMessageContaining("of which 0 were in use");
  }

  @Test
  void aRenewalThatWasNotAgreedOnEndsTheConnection() {
    open(SIXTEEN);
    sendControl(features(1, 1)); // Chosen, but never offered.

    renew(0);

    assertThat(server.awaitFailure()).hasMessageContaining("malformed control message");
  }

  @Test
  void aServerWithTheSettingOffOffersNothing() {
    ByteBuffer window = open(SIXTEEN.withSlidingWindow(false));
    sendControl(features(0, 0));
    assertThat(nextControl()).isEqualTo(features(0, 0));
    sendControl(features(1, 1));

    write(window, 0, randomBytes(16), 16);

    assertThat(nextControl()).isEqualTo(window);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1})
  void aClientAsksAfterItsFirstWindowAndFollowsTheAnswer(long offered) {
    ByteBuffer window = accept(SIXTEEN);
    write(window, 0, randomBytes(16), 16);
    assertThat(List.of(nextControl(), nextControl())).containsExactly(window, features(0, 0));

    sendControl(features(0, offered));

    if (offered == 1) {
      assertThat(nextControl()).isEqualTo(features(1, 1));
      write(window, 0, randomBytes(16), 16);
      assertThat(nextRenewal()).isEqualTo(16);
    } else {
      write(window, 0, randomBytes(16), 16);
      assertThat(nextControl()).isEqualTo(window);
    }
    assertThatNothingMoreComes();
  }

  @Test
  void aClientWithTheSettingOffNeverAsks() {
    ByteBuffer window = accept(SIXTEEN.withSlidingWindow(false));

    write(window, 0, randomBytes(16), 16);

    assertThat(nextControl()).isEqualTo(window);
    assertThatNothingMoreComes();
  }
}
