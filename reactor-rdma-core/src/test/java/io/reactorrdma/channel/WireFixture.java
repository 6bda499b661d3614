package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.fixtures.RawEnd.Done;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.Region;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A peer that speaks Valkey Over RDMA by hand. */
abstract class WireFixture extends ChannelFixture {
  static final int RECEIVES = 32;

  RawEnd peer;
  Region inbox;
  InetSocketAddress address;

  /** The private data with which our server accepted. */
  byte[] answer;

  WireFixture(Fabric fabric) {
    super(fabric);
  }

  RawEnd withReceives(RawEnd end) {
    peer = end.prepare(RawEnd.spec(64, RECEIVES, 6, 7, 0));
    inbox = peer.region(32 * RECEIVES, Access.LOCAL_WRITE);
    for (int slot = 0; slot < RECEIVES; slot++) {
      peer.receive(slot, inbox, 32 * slot, 32);
    }
    return peer;
  }

  static byte[] hello(int flags, int receives) {
    return new byte[] {'R', 'R', 'D', 'M', 2, 0, 0, (byte) receives, (byte) flags};
  }

  /** Connects by hand, and returns the registration with which our server opens. */
  ByteBuffer open(RdmaSettings settings, byte... hello) {
    address = listen(settings);
    answer =
        withReceives(RawEnd.resolve(fabric, null, address))
            .connect(hello)
            .expect(CmEventType.ESTABLISHED)
            .privateData();
    server = take(accepted);
    return nextControl();
  }

  /** Accepts by hand, and returns the registration with which our client opens. */
  ByteBuffer accept(RdmaSettings settings, byte... hello) {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    client = new Side();
    dial(listener.address, settings, client);
    withReceives(listener.next()).accept(hello).expect(CmEventType.ESTABLISHED);
    return nextControl();
  }

  ByteBuffer nextControl() {
    Done done = peer.next();
    assertThat(done)
        .extracting(Done::status, Done::arrival, Done::length)
        .containsExactly(CompletionStatus.SUCCESS, Opcode.SEND, 32);
    return ByteBuffer.allocate(32).put(0, inbox.memory(), 32 * (int) done.id(), 32);
  }

  void sendControl(ByteBuffer message) {
    int length = message.capacity();
    Region source = peer.region(length);
    source.memory().put(0, message, 0, length);
    peer.send(batch -> batch.addSend(0, Opcode.SEND, false).local(source, 0, length));
  }

  static ByteBuffer control(int opcode) {
    return ByteBuffer.allocate(32).putShort(0, (short) opcode);
  }

  Region offerWindow(int size, int claimedSize) {
    return offerWindow(peer.region(size, Access.REMOTE_WRITE), claimedSize);
  }

  Region offerWindow(Region window, int claimedSize) {
    sendControl(
        control(3)
            .putLong(16, window.address())
            .putInt(24, claimedSize)
            .putInt(28, window.remoteKey()));
    return window;
  }

  void write(ByteBuffer window, int offset, byte[] bytes, Integer immediate) {
    Region source = peer.region(bytes.length + 1);
    source.memory().put(0, bytes);
    peer.send(
        batch ->
            batch
                .addSend(0, immediate == null ? Opcode.WRITE : Opcode.WRITE_WITH_IMMEDIATE, false)
                .local(source, 0, bytes.length)
                .remote(window.getLong(16) + offset, window.getInt(28))
                .immediate(immediate == null ? 0 : immediate));
  }

  byte[] readFrom(Region window, int length) {
    int count = 0;
    while (count < length) {
      Done done = peer.next();
      assertThat(done.arrival()).isEqualTo(Opcode.WRITE_WITH_IMMEDIATE);
      count += done.immediate();
    }
    assertThat(count).isEqualTo(length);
    byte[] bytes = new byte[length];
    window.memory().get(0, bytes);
    return bytes;
  }

  void assertThatNothingMoreComes() {
    assertThatNothingComesFor(Duration.ofMillis(300));
  }

  void assertThatNothingComesFor(Duration time) {
    await().atMost(PATIENCE).during(time).until(() -> !peer.poll());
  }
}
