package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a bulk lane is opened and run, seen from a client that speaks by hand, and lies. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class LaneWireContract extends WireFixture {
  private static final int BLOCK = 256 * 1024;
  private static final int WANT = 1;
  private static final int STARVED = 4;
  private static final int AGAIN = 64;
  private static final int GONE = 128;
  private static final int CARD = 512;

  private ByteBuffer window;

  LaneWireContract(Fabric fabric) {
    super(fabric);
  }

  private static ByteBuffer message(int flags, int sent, int credit) {
    return control(0x5253).putShort(2, (short) flags).putInt(4, sent).putInt(8, credit);
  }

  private void openWithHello(RdmaSettings settings) {
    window = open(settings, hello(2, RECEIVES));
    assertThat(answer).startsWith('R', 'R', 'D', 'M', 2, 0);
    assertThat(answer[8]).as("flags").isEqualTo((byte) 6);
    offerWindow(16, 16);
  }

  private RawEnd dialLane(long token) {
    byte[] hello = ByteBuffer.allocate(24).putInt(0x5252444c).putLong(token).putInt(BLOCK).array();
    return RawEnd.resolve(fabric, null, address).prepare(RawEnd.SPEC).connect(hello);
  }

  private long askForToken() {
    sendControl(message(WANT, 0, 0));
    ByteBuffer offer = nextControl();
    assertThat(offer.getInt(0)).isEqualTo(0x5253_0002);
    return offer.getLong(24);
  }

  /** Returns the lane, with credit for four messages. */
  private RawEnd openLane(RdmaSettings settings) {
    openWithHello(settings);
    RawEnd lane = dialLane(askForToken());
    lane.expect(CmEventType.ESTABLISHED);
    sendControl(message(STARVED, 0, 0));
    assertThat(nextControl()).isEqualTo(message(0, 0, 4));
    return lane;
  }

  private static void send(RawEnd lane, byte[] bytes) {
    Region source = lane.region(bytes.length);
    source.memory().put(0, bytes);
    lane.send(batch -> batch.addSend(0, Opcode.SEND, true).local(source, 0, bytes.length));
  }

  /** The fault has ended that connection, and the server takes the next. */
  private void assertThatItFails(String cause) {
    assertThat(server.awaitFailure()).hasMessageContaining(cause);
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
  }

  @Test
  void theMarkerAloneDecidesWhereAMessageBelongs() {
    RawEnd lane = openLane(QUIET);
    send(lane, new byte[] {2, 3});
    lane.next();
    write(window, 0, new byte[] {1}, 1);
    sendControl(message(0, 2, 0));
    write(window, 1, new byte[] {5}, 1);

    assertThat(server.awaitBytes(3)).containsExactly(1, 2, 3);
    send(lane, new byte[] {4});
    assertThat(server.awaitBytes(5)).containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void aLaneWithTheWrongTokenIsRefusedAndSoIsASecond() {
    openWithHello(QUIET);
    long token = askForToken();

    dialLane(token + 2).expect(CmEventType.REJECTED);
    dialLane(token).expect(CmEventType.ESTABLISHED);
    dialLane(token).expect(CmEventType.REJECTED);

    write(window, 0, new byte[] {1}, 1);
    assertThat(server.awaitBytes(1)).containsExactly(1);
    assertThat(accepted).isEmpty();
  }

  @Test
  void aPeerThatHasNotAgreedToALaneMayNotSpeakOfOne() {
    open(QUIET);
    sendControl(message(WANT, 0, 0));
    assertThatItFails("unknown opcode");
  }

  @Test
  void aMarkerWithNoLaneEndsTheConnection() {
    openWithHello(QUIET);
    sendControl(message(0, 1, 0));
    assertThatItFails("no bulk lane open");
  }

  @ParameterizedTest
  @CsvSource({
    "5, 0, more than it had credit for",
    "-1, 0, 4294967295 large messages",
    "0, 65, too much credit",
    "0, -1, too much credit"
  })
  void aFalseCountEndsTheConnection(int sent, int credit, String cause) {
    openLane(QUIET);
    sendControl(message(0, sent, credit));
    assertThatItFails(cause);
  }

  @Test
  void confirmingAMessageThatWasNeverSentEndsTheConnection() {
    openLane(QUIET);
    sendControl(message(0, 0, 0).putInt(12, 1));
    assertThatItFails("confirmed more large messages than were sent");
  }

  @Test
  void sendingAMessageAgainThatWasNotLostEndsTheConnection() {
    openLane(QUIET);
    sendControl(message(0, 1, 0));
    sendControl(message(AGAIN, 1, 0));
    assertThatItFails("had not been lost");
  }

  @Test
  void aRailThatHasGoneWithNothingLostLeavesTheStreamOpenAndTakesNoMarker() {
    openLane(QUIET);
    sendControl(message(GONE, 0, 0));
    assertThat(nextControl()).isEqualTo(message(GONE, 0, 0));
    write(window, 0, new byte[] {1}, 1);
    assertThat(server.awaitBytes(1)).containsExactly(1);

    sendControl(message(0, 1, 0));
    assertThatItFails("no bulk lane open");
  }

  @Test
  void listingTooManyCardsEndsTheConnection() {
    openWithHello(QUIET);
    for (int i = 0; i < 16; i++) {
      sendControl(message(CARD, 0, 0));
    }
    assertThatItFails("listed more than 16 cards");
  }

  @Test
  void aMessageLongerThanABlockEndsTheConnection() {
    RawEnd lane = openLane(QUIET);
    sendControl(message(0, 1, 0));
    send(lane, randomBytes(BLOCK + 1));
    Side victim = server;

    assertThatItFails("");
    assertThat(victim.receivedCount).hasValue(0);
  }

  @Test
  void aMessageThatIsAnnouncedAndNeverSentEndsTheConnection() {
    openLane(QUIET.withDeadPeerTimeout(Duration.ofSeconds(1)));
    sendControl(message(0, 1, 0));
    assertThat(server.awaitFailure()).hasMessageContaining("has made no progress for 1000 ms");
  }
}
