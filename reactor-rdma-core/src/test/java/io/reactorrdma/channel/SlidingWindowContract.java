package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the sliding window is agreed on and used, seen from a peer that speaks by hand. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class SlidingWindowContract extends WireFixture {
  /** A close does not wait, since its End needs a window that the peer may never have offered. */
  private static final RdmaSettings SIXTEEN =
      QUIET.withWindowMemory(32).withCloseTimeout(Duration.ZERO);

  private static final byte[] SLIDES = hello(4, RECEIVES);

  /** The hello of wire version 1, with a bulk lane and 1,088 receives. */
  private static final String FIRST_VERSION = "5252444d01020440";

  /** A later version's, with every flag that ours has. */
  private static final String LATER_VERSION = "5252444d0300044007";

  SlidingWindowContract(Fabric fabric) {
    super(fabric);
  }

  private static ByteBuffer features(int opcode, long bits) {
    return control(opcode).putShort(2, (short) 0x5252).putLong(24, bits);
  }

  private ByteBuffer openSliding() {
    return open(SIXTEEN, SLIDES);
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
  void aRenewalGoesWithAReplyFromAnEighthOfTheWindow() {
    ByteBuffer window = openSliding();
    Region replies = offerWindow(8, 8);
    server.echo = true;

    write(window, 0, randomBytes(1), 1);
    readFrom(replies, 1);
    assertThatNothingMoreComes();
    write(window, 1, randomBytes(1), 1);
    readFrom(replies, 1);

    assertThat(nextRenewal()).isEqualTo(2);
    server.channel.config().setOption(ChannelOption.SO_LINGER, 0);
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
    open(SIXTEEN, hello(0, RECEIVES));

    renew(0);

    assertThat(server.awaitFailure()).hasMessageContaining("malformed control message");
  }

  @Test
  void aServerWithTheSettingOffAnswersNoHello() {
    ByteBuffer window = open(SIXTEEN.withSlidingWindow(false), SLIDES);
    assertThat(answer).doesNotContain('R');

    write(window, 0, randomBytes(16), 16);

    assertThat(nextControl()).isEqualTo(window);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClientFollowsTheServersHello(boolean slides) {
    ByteBuffer window = accept(SIXTEEN, hello(slides ? 4 : 0, RECEIVES));

    write(window, 0, randomBytes(16), 16);

    if (slides) {
      assertThat(nextRenewal()).isEqualTo(16);
    } else {
      assertThat(nextControl()).isEqualTo(window);
    }
    assertThatNothingMoreComes();
  }

  @Test
  void aClientWithTheSettingOffNeverSlides() {
    ByteBuffer window = accept(SIXTEEN.withSlidingWindow(false), SLIDES);

    write(window, 0, randomBytes(16), 16);

    assertThat(nextControl()).isEqualTo(window);
    assertThatNothingMoreComes();
  }

  @ParameterizedTest
  @ValueSource(strings = {FIRST_VERSION, LATER_VERSION})
  void aClientOfAnotherVersionGetsValkeysPlainProtocol(String hello) {
    ByteBuffer window = open(SIXTEEN, ByteBufUtil.decodeHexDump(hello));
    assertThat(answer).doesNotContain('R');

    // Version 1 asks for its sliding window like this, and goes without if no bit is set.
    sendControl(features(0, 0));
    assertThat(nextControl()).isEqualTo(features(0, 0));

    assertThatItSpeaksPlainly(server, window);
  }

  @ParameterizedTest
  @ValueSource(strings = {FIRST_VERSION, LATER_VERSION})
  void aServerOfAnotherVersionGetsValkeysPlainProtocol(String hello) {
    ByteBuffer window = accept(SIXTEEN, ByteBufUtil.decodeHexDump(hello));

    assertThatItSpeaksPlainly(client, window);
  }

  /** Whole windows both ways, no word of a lane for a large write, and no need of End. */
  private void assertThatItSpeaksPlainly(Side ours, ByteBuffer window) {
    for (int lap = 0; lap < 2; lap++) {
      write(window, 0, randomBytes(16), 16);
      assertThat(nextControl()).isEqualTo(window);
      assertThat(ours.takeBytes(16)).isEqualTo(randomBytes(16));
    }
    byte[] bytes = randomBytes(512 * 1024);
    ours.send(bytes);
    for (int at = 0; at < 64; at += 16) {
      assertThat(readFrom(offerWindow(16, 16), 16))
          .isEqualTo(Arrays.copyOfRange(bytes, at, at + 16));
    }
    assertThatNothingMoreComes();

    peer.control(peer.id::disconnect);
    ours.awaitClosedInOrder();
  }
}
