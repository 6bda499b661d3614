package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFuture;
import io.reactorrdma.connection.internal.RejectReason;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Devices;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The hello and counted receives, byte by byte, seen from a peer that speaks by hand. */
class CountedWireTest extends WireFixture {
  private static final String MISMATCH =
      "has no write with immediate, so its wire version 2 cannot talk to version 1. Use TCP, or one release at both ends";

  CountedWireTest() {
    super(Fabric.shm());
  }

  private static ByteBuffer progress(int written, int renewed, int receives) {
    return control(0x5252).putInt(4, written).putInt(8, renewed).putInt(12, receives);
  }

  private RdmaSettings withoutImmediates() {
    Tap tap =
        new Tap(fabric.provider).intercept("capabilities", (arguments, proceed) -> Devices.BARE);
    return QUIET
        .withProvider(tap.provider)
        .withWindowMemory(32)
        .withBufferPool(0)
        .withCloseTimeout(Duration.ZERO);
  }

  /** Says that it has 4 receives, to a server that has 8 and a window of 16 bytes. */
  private ByteBuffer openCounted() {
    ByteBuffer window = open(withoutImmediates(), hello(1, 4));
    assertThat(ByteBufUtil.hexDump(answer)).startsWith("5252444d0200000801");
    return window;
  }

  @Test
  void aServerWithoutImmediatesRejectsAnotherVersionAndNamesBoth() {
    address = listen(withoutImmediates());

    byte[] reason =
        withReceives(RawEnd.resolve(fabric, null, address))
            .connect(ByteBufUtil.decodeHexDump("5252444d01010004"))
            .expect(CmEventType.REJECTED)
            .privateData();

    assertThat(RejectReason.decode(reason)).endsWith(MISMATCH);
  }

  @Test
  void aClientWithoutImmediatesFailsAtAnotherVersionAndNamesBoth() {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    ChannelFuture connect = dial(listener.address, withoutImmediates(), new Side());

    withReceives(listener.next()).accept(ByteBufUtil.decodeHexDump("5252444d01010004"));

    assertThatThrownBy(() -> done(connect)).hasMessageEndingWith(MISMATCH);
  }

  @Test
  void anImmediateEndsTheConnection() {
    write(openCounted(), 0, new byte[1], 1);

    assertThat(server.awaitFailure()).hasMessageContaining("though receives are counted");
  }

  @Test
  void progressTellsOfBytesAndGivesBackWindowAndReceives() {
    ByteBuffer window = openCounted();

    write(window, 0, randomBytes(5), null);
    sendControl(progress(5, 0, 0));

    assertThat(server.awaitBytes(5)).isEqualTo(randomBytes(5));
    assertThat(nextControl()).isEqualTo(progress(0, 5, 1));
  }

  @Test
  void aSenderKeepsItsLastCreditAndGoesOnWritingUntilMoreComes() {
    openCounted();
    Region window = offerWindow(peer.region(100, Access.REMOTE_WRITE, Access.REMOTE_READ), 100);
    done(server.send(new byte[] {1}));
    assertThat(nextControl()).isEqualTo(progress(1, 0, 1));
    done(server.send(new byte[] {2}));
    assertThat(nextControl()).isEqualTo(progress(1, 0, 0));

    done(server.send(new byte[] {3}));
    done(server.send(new byte[] {4}));
    // Long enough for a probe, which reads the window and must use no receive.
    assertThatNothingComesFor(Duration.ofSeconds(1));
    sendControl(progress(0, 0, 3));

    assertThat(nextControl()).isEqualTo(progress(2, 0, 1));
    assertThat(window.memory().slice(0, 4)).isEqualTo(ByteBuffer.wrap(new byte[] {1, 2, 3, 4}));
  }

  @ParameterizedTest
  @CsvSource({
    "17, 0, 0, past the window",
    "-1, 0, 0, past the window",
    "0, 1, 0, of which 0 were in use",
    "0, 0, 2, receives that had not been used",
    "0, 0, -1, receives that had not been used"
  })
  void aFalseCountEndsTheConnection(int written, int renewed, int receives, String error) {
    openCounted();

    sendControl(progress(written, renewed, receives));

    assertThat(server.awaitFailure()).hasMessageContaining(error);
  }

  @Test
  void progressFromAPeerThatHasNotAgreedToCountIsUnknown() {
    open(QUIET);

    sendControl(progress(0, 0, 0));

    assertThat(server.awaitFailure()).hasMessageContaining("unknown opcode 21074");
  }
}
