package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.metrics.RdmaMetrics;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What our channel does with a peer that speaks Valkey Over RDMA by hand, well or badly. */
@Needs(DeviceFeature.RNR_RETRY)
abstract class WireContract extends WireFixture {
  private final int firstGrant;

  WireContract(Fabric fabric, int firstGrant) {
    super(fabric);
    this.firstGrant = firstGrant;
  }

  @Test
  void theServerRegistersAtOnceAndThenKeepsQuiet() {
    ByteBuffer registration = open(RdmaSettings.defaults());

    assertThat(ByteBufUtil.hexDump(Unpooled.wrappedBuffer(registration)))
        .matches("0003" + "00".repeat(14) + "\\w{16}" + "%08x".formatted(firstGrant) + "\\w{8}");
    assertThatNothingMoreComes();
  }

  @Test
  void theWindowIsGrantedAgainOnlyWhenItsLastByteHasBeenDelivered() {
    ByteBuffer window = open(QUIET.withWindowMemory(28));
    write(window, 0, randomBytes(13), 13);
    server.awaitBytes(13);
    on(server.channel.eventLoop(), () -> server.channel.config().setAutoRead(false));
    write(window, 13, new byte[] {7}, 1);
    assertThatNothingMoreComes();

    server.channel.read();

    assertThat(nextControl()).isEqualTo(window);
    server.channel.read();
    write(window, 0, new byte[0], 14);
    assertThat(server.awaitBytes(28))
        .as("bytes claimed but never written are zeros")
        .endsWith(new byte[14]);
  }

  @Test
  void plainWritesCountOnceAnImmediateCoversThem() {
    ByteBuffer window = open(QUIET);

    write(window, 0, new byte[0], 0);
    write(window, 0, new byte[] {1, 2}, null);
    write(window, 2, new byte[] {3}, 3);

    assertThat(server.awaitBytes(3)).containsExactly(1, 2, 3);
  }

  @Test
  void aReplyWaitsForThePeersWindowAndFollowsItsChanges() {
    open(QUIET);
    byte[] bytes = randomBytes(100);
    server.send(bytes);
    assertThatNothingMoreComes();

    assertThat(readFrom(offerWindow(14, 14), 14)).isEqualTo(Arrays.copyOfRange(bytes, 0, 14));
    offerWindow(1, 0);
    assertThat(readFrom(offerWindow(30, 30), 30)).isEqualTo(Arrays.copyOfRange(bytes, 14, 44));
    assertThat(readFrom(offerWindow(56, 0xffffffff), 56))
        .isEqualTo(Arrays.copyOfRange(bytes, 44, 100));
  }

  @Test
  void featuresAreAnsweredOnlyWhenAskedFor() {
    open(QUIET);

    sendControl(control(1).putLong(24, -1));
    sendControl(control(2));
    sendControl(control(0).putShort(2, (short) 0x8001).putLong(8, -1));
    sendControl(control(0).putShort(2, (short) 2));

    assertThat(nextControl()).isEqualTo(control(0).putShort(2, (short) 0x8001));
    assertThat(nextControl()).isEqualTo(control(0).putShort(2, (short) 2));
    assertThatNothingMoreComes();
  }

  @Test
  void aClientSkipsFeaturesAndToleratesAnAnswerAndKeepalives() {
    ByteBuffer window = accept(QUIET);

    sendControl(control(0));
    sendControl(control(2));
    write(window, 0, new byte[] {9}, 1);

    assertThat(window.getShort(0)).isEqualTo((short) 3);
    assertThat(client.awaitBytes(1)).containsExactly(9);
    assertThatNothingMoreComes();
  }

  @Test
  void dataThatComesBeforeTheEstablishedEventIsKept() {
    Tap tap = new Tap(fabric.provider).drop(event -> event.type() == CmEventType.ESTABLISHED);
    address = listen(QUIET.withProvider(tap.provider));
    withReceives(RawEnd.resolve(fabric, null, address)).connect().expect(CmEventType.ESTABLISHED);
    Region window = offerWindow(8, 8);
    assertThatNothingMoreComes();

    tap.handlers.get(1).accept(new CmEvent(CmEventType.ESTABLISHED, 0, new byte[0]));

    nextControl();
    take(accepted).send(randomBytes(8));
    assertThat(readFrom(window, 8)).isEqualTo(randomBytes(8));
  }

  @ParameterizedTest
  @CsvSource({
    "opcode, 9, unknown opcode 9",
    "opcode, 65535, unknown opcode 65535",
    "size, 31, it has 31 bytes",
    "size, 33, more than 32 bytes",
    "immediate, 131070, an immediate of 131070 bytes is past the window",
    "immediate, -1, an immediate of 4294967295 bytes is past the window"
  })
  void aPeerThatBreaksTheProtocolLosesOnlyItsOwnConnection(String fault, int value, String error) {
    ByteBuffer window = open(QUIET);
    Side victim = server;
    connect(address, QUIET);
    write(window, 0, new byte[] {1, 2, 3}, 3);

    switch (fault) {
      case "opcode" -> sendControl(control(value));
      case "size" -> sendControl(ByteBuffer.allocate(value));
      default -> write(window, 0, new byte[0], value);
    }

    assertThat(victim.awaitFailure()).isInstanceOf(RdmaException.class).hasMessageContaining(error);
    assertThat(victim.awaitBytes(0)).containsExactly(1, 2, 3);
    peer.expect(CmEventType.DISCONNECTED);
    assertThatBytesFlowBothWays();
  }

  @Test
  void theWindowCannotBeRead() {
    ByteBuffer window = open(QUIET);
    Region target = peer.region(8, Access.LOCAL_WRITE);

    peer.send(
        batch ->
            batch
                .addSend(99, Opcode.READ, true)
                .local(target, 0, 8)
                .remote(window.getLong(16), window.getInt(28)));

    assertThat(
            Stream.generate(peer::next)
                .filter(done -> done.id() == 99)
                .findFirst()
                .orElseThrow()
                .status())
        .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(server.awaitFailure()).hasMessageContaining("bad request from the peer");
  }

  @Test
  void aPeerThatNeverRegistersIsDropped() {
    open(QUIET.withConnectTimeout(Duration.ofSeconds(3)));

    assertThat(server.awaitFailure()).hasMessageContaining("offered no window");
  }

  @Test
  void probesUseNoneOfAQuietPeersReceives() {
    Tap tap = new Tap(fabric.provider);
    open(QUIET.withProvider(tap.provider).withKeepalive(Duration.ofMillis(4)));
    offerWindow(8, 8);

    await().atMost(PATIENCE).until(() -> tap.calls("postSends") > 2 * RECEIVES);

    assertThat(peer.poll()).isFalse();
    assertThat(server.channel.isActive()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"6,false", "6,true", "7,false", "7,true"})
  void aPeerThatFallsSilentIsGivenUpAtTheDeadline(int retries, boolean midTransfer) {
    open(
        QUIET
            .withRetryCount(retries)
            .withKeepalive(midTransfer ? Duration.ZERO : Duration.ofMillis(100))
            .withDeadPeerTimeout(Duration.ofSeconds(1)));
    Region window = offerWindow(1000, 1000);
    server.send(new byte[1]);
    readFrom(window, 1);

    peer.control(peer.queuePair::fail);
    if (midTransfer) {
      server.send(new byte[1]);
    }

    assertThat(server.awaitFailure()).hasMessageContaining("acknowledged nothing for 1000 ms");
  }

  @Test
  void retriesThatRunOutEndTheConnectionAndMoveTheirMeter() {
    MeterRegistry registry = new SimpleMeterRegistry();
    new RdmaMetrics().bindTo(registry);
    DoubleSupplier exceeded =
        () ->
            registry
                .get("reactor.rdma.completions")
                .tag("status", "retry_exceeded")
                .functionCounters()
                .stream()
                .mapToDouble(FunctionCounter::count)
                .sum();
    double before = exceeded.getAsDouble();
    open(QUIET.withRetryCount(1));
    offerWindow(8, 8);
    server.send(new byte[1]);
    peer.next();

    peer.control(peer.queuePair::fail);
    server.send(new byte[1]);

    assertThat(server.awaitFailure()).hasMessageContaining("retries exceeded");
    assertThat(exceeded.getAsDouble()).isEqualTo(before + 1);
  }
}
