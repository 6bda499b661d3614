package io.reactorrdma.verbs;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.fixtures.RawEnd.SPEC;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.LOCAL_WRITE;
import static io.reactorrdma.verbs.Access.REMOTE_READ;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static io.reactorrdma.verbs.CompletionStatus.FLUSHED;
import static io.reactorrdma.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.reactorrdma.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Needs;
import io.reactorrdma.fixtures.RawEnd;
import io.reactorrdma.fixtures.RawEnd.Done;
import io.reactorrdma.verbs.internal.CmId;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.QueuePairSpec;
import io.reactorrdma.verbs.internal.Region;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every provider must do. */
public abstract class VerbsContract {
  @RegisterExtension protected final Fabric fabric;
  protected RawEnd client;
  protected RawEnd server;

  protected VerbsContract(Fabric fabric) {
    this.fabric = fabric;
  }

  protected void connect(QueuePairSpec spec) {
    connect(spec, spec.completions());
  }

  protected void connect(QueuePairSpec spec, int queueEntries) {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    client = RawEnd.resolve(fabric, null, listener.address).prepare(spec, queueEntries).connect();
    server = listener.next().prepare(spec).accept();
    client.expect(CmEventType.ESTABLISHED);
    server.expect(CmEventType.ESTABLISHED);
  }

  private static byte[] bytes(Region region, int offset, int length) {
    byte[] copy = new byte[length];
    region.memory().get(offset, copy);
    return copy;
  }

  protected void sendEmpty(long id, boolean signalled) {
    client.send(batch -> batch.addSend(id, Opcode.SEND, signalled));
  }

  private CompletionStatus access(Opcode opcode, long address, int key, int length) {
    Region local = client.region(length, LOCAL_WRITE);
    local.memory().put(0, randomBytes(length));
    client.send(
        batch -> batch.addSend(1, opcode, true).local(local, 0, length).remote(address, key));
    return client.next().status();
  }

  @Test
  void privateDataTravelsWithTheRequestAndTheAccept() {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    client = RawEnd.resolve(fabric, null, listener.address).prepare(SPEC);
    client.control(() -> client.id.connect(randomBytes(CmId.MAX_CONNECT_DATA)));
    server = take(listener.requests);
    assertThat(server.expect(CmEventType.CONNECT_REQUEST).privateData())
        .startsWith(randomBytes(CmId.MAX_CONNECT_DATA));

    server.prepare(SPEC).control(() -> server.id.accept(randomBytes(CmId.MAX_ACCEPT_DATA)));

    assertThat(client.expect(CmEventType.ESTABLISHED).privateData())
        .startsWith(randomBytes(CmId.MAX_ACCEPT_DATA));
  }

  @Test
  void aRejectCarriesItsPrivateData() {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    client = RawEnd.resolve(fabric, null, listener.address).prepare(SPEC).connect();
    server = listener.next();
    server.control(() -> server.id.reject(randomBytes(CmId.MAX_REJECT_DATA)));

    CmEvent rejected = client.expect(CmEventType.REJECTED);
    assertThat(rejected.status()).isEqualTo(CmId.REJECTED_BY_PEER);
    assertThat(rejected.privateData()).startsWith(randomBytes(CmId.MAX_REJECT_DATA));
  }

  @Test
  void aPortWithNoListenerRejects() {
    client = RawEnd.resolve(fabric, null, fabric.address(1)).prepare(SPEC).connect();

    assertThat(client.expect(CmEventType.REJECTED).status()).isEqualTo(CmId.REJECTED_NO_LISTENER);
  }

  @Test
  void aPortInUseIsRefusedToASecondListenerAndToAWildcard() {
    int port = new RawEnd.Listener(fabric, fabric.address(0)).address.getPort();

    for (InetSocketAddress rival : List.of(fabric.address(port), new InetSocketAddress(port))) {
      assertThatThrownBy(() -> new RawEnd.Listener(fabric, rival))
          .isInstanceOf(BindException.class)
          .hasMessageContaining("already in use");
    }
  }

  @ParameterizedTest
  @CsvSource({"false,", "true,", "false,0.0.0.0", "true,::", "false,::"})
  void bothEndsKnowBothAddresses(boolean ipv6, String wildcard) throws IOException {
    IntFunction<InetSocketAddress> at = ipv6 ? fabric::ipv6Address : fabric::address;
    var listener =
        new RawEnd.Listener(
            fabric, wildcard == null ? at.apply(0) : new InetSocketAddress(wildcard, 0));
    InetSocketAddress target = at.apply(listener.address.getPort());
    InetSocketAddress source = at.apply(20_000 + ThreadLocalRandom.current().nextInt(10_000));

    client = RawEnd.resolve(fabric, source, target).prepare(SPEC).connect();
    server = listener.next().prepare(SPEC).accept();
    client.expect(CmEventType.ESTABLISHED);

    assertThat(target.getPort()).isPositive();
    assertThat(List.of(client.id.localAddress(), server.id.remoteAddress())).containsOnly(source);
    assertThat(List.of(client.id.remoteAddress(), server.id.localAddress())).containsOnly(target);
  }

  @Test
  void aDisconnectReachesThePeer() {
    connect(SPEC);

    client.control(client.id::disconnect);

    assertThat(server.expect(CmEventType.DISCONNECTED).status()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 188, 189, 100_000})
  void aSendLandsInTheOldestReceive(int length) {
    connect(SPEC);
    Region source = client.region(length + 3);
    source.memory().put(3, randomBytes(length));
    Region target = server.region(length + 100, LOCAL_WRITE);
    server.receive(7, target, 5, length + 1);
    server.receive(8, target, 0, 1);

    client.send(batch -> batch.addSend(-9, Opcode.SEND, true).local(source, 3, length));

    assertThat(server.next())
        .extracting(Done::id, Done::status, Done::arrival, Done::length)
        .containsExactly(7L, SUCCESS, Opcode.SEND, length);
    assertThat(bytes(target, 5, length)).isEqualTo(randomBytes(length));
    assertThat(client.next()).extracting(Done::id, Done::status).containsExactly(-9L, SUCCESS);
  }

  @Test
  @Needs({DeviceFeature.WRITE_WITH_IMMEDIATE, DeviceFeature.SEND_WITH_IMMEDIATE})
  void immediatesUseAReceiveAndPlainWritesDoNot() {
    connect(SPEC);
    Region source = client.region(1000);
    source.memory().put(0, randomBytes(1000));
    Region target = server.region(1000, REMOTE_WRITE);
    server.receive(1, target, 0, 0);
    server.receive(2, target, 0, 0);

    client.send(
        batch -> {
          batch
              .addSend(1, Opcode.WRITE, false)
              .local(source, 0, 600)
              .remote(target.address(), target.remoteKey());
          batch
              .addSend(2, Opcode.WRITE_WITH_IMMEDIATE, false)
              .local(source, 600, 400)
              .remote(target.address() + 600, target.remoteKey())
              .immediate(0x81020304);
          batch.addSend(3, Opcode.SEND_WITH_IMMEDIATE, true).immediate(5);
        });

    assertThat(server.next())
        .isEqualTo(new Done(1, SUCCESS, Opcode.WRITE_WITH_IMMEDIATE, 400, 0x81020304));
    assertThat(bytes(target, 0, 1000)).isEqualTo(randomBytes(1000));
    assertThat(server.next()).isEqualTo(new Done(2, SUCCESS, Opcode.SEND_WITH_IMMEDIATE, 0, 5));
    assertThat(client.next().id()).as("only the signalled request completes").isEqualTo(3);
  }

  @Test
  void anEmptyWriteNeedsNeitherAKeyNorAReceive() {
    connect(RawEnd.spec(16, 16, 6, 0, 0));

    client.send(batch -> batch.addSend(1, Opcode.WRITE, true).remote(0, 0));

    assertThat(client.next().status()).isEqualTo(SUCCESS);
  }

  @Test
  void aReadFetchesThePeersBytes() {
    connect(SPEC);
    Region source = server.region(5000, REMOTE_READ);
    source.memory().put(0, randomBytes(5000));
    Region target = client.region(5000, fabric.capabilities().rightToReadInto());

    client.send(
        batch ->
            batch
                .addSend(1, Opcode.READ, true)
                .local(target, 0, 5000)
                .remote(source.address(), source.remoteKey()));

    assertThat(client.next().status()).isEqualTo(SUCCESS);
    assertThat(bytes(target, 0, 5000)).isEqualTo(randomBytes(5000));
  }

  @ParameterizedTest
  @CsvSource({"WRITE,-1,0", "WRITE,1,0", "WRITE,0,4096", "READ,-1,0", "READ,1,0", "READ,0,4096"})
  @Needs(notIwarp = true)
  void aWrongKeyOrRangeIsRefusedAndEndsBothQueuePairs(Opcode opcode, int shift, int keyError) {
    connect(SPEC);
    Region target = server.region(64, REMOTE_WRITE, REMOTE_READ);
    server.receive(5, target, 0, 1);

    assertThat(access(opcode, target.address() + shift, target.remoteKey() + keyError, 64))
        .isEqualTo(REMOTE_ACCESS_ERROR);

    assertThat(bytes(target, 0, 64)).containsOnly(0);
    assertThat(server.next().status()).isNotEqualTo(SUCCESS);
    sendEmpty(2, false);
    assertThat(client.next()).extracting(Done::id, Done::status).containsExactly(2L, FLUSHED);
  }

  @ParameterizedTest
  @CsvSource({"WRITE,REMOTE_READ", "WRITE,LOCAL_WRITE", "READ,REMOTE_WRITE"})
  @Needs(notIwarp = true)
  void anOperationWithoutTheRightIsRefused(Opcode opcode, Access right) {
    connect(SPEC);
    Region target = server.region(64, right);

    assertThat(access(opcode, target.address(), target.remoteKey(), 64))
        .isEqualTo(REMOTE_ACCESS_ERROR);
  }

  @Test
  @Needs(notIwarp = true)
  void aClosedRegionCannotBeReached() {
    connect(SPEC);
    Region target = server.region(64, REMOTE_WRITE);
    long address = target.address();
    int key = target.remoteKey();
    assertThat(access(Opcode.WRITE, address, key, 64)).isEqualTo(SUCCESS);

    server.free(target);

    assertThat(access(Opcode.WRITE, address, key, 64)).isEqualTo(REMOTE_ACCESS_ERROR);
  }

  @Test
  @Needs(notIwarp = true)
  void aKeyIsOfNoUseOnAnotherConnection() {
    connect(SPEC);
    Region other = server.region(64, REMOTE_WRITE);
    connect(SPEC);

    assertThat(access(Opcode.WRITE, other.address(), other.remoteKey(), 64))
        .isEqualTo(REMOTE_ACCESS_ERROR);
    assertThat(bytes(other, 0, 64)).containsOnly(0);
  }

  @Test
  @Needs(notIwarp = true)
  void aLocalBufferOfAnotherDomainIsRefused() {
    connect(SPEC);
    Region foreign = server.region(4096, LOCAL_WRITE);
    server.receive(1, foreign, 0, 4096);

    client.send(batch -> batch.addSend(1, Opcode.SEND, true).local(foreign, 0, 4096));

    // Soft-RoCE reports even the request at fault as flushed.
    assertThat(client.next().status()).isIn(CompletionStatus.LOCAL_PROTECTION_ERROR, FLUSHED);
    assertThat(server.poll()).isFalse();
  }

  @Test
  @Needs(notIwarp = true)
  void aMessageLongerThanItsReceiveFailsAtBothEnds() {
    connect(SPEC);
    Region source = client.region(33);
    server.receive(1, server.region(32, LOCAL_WRITE), 0, 32);

    client.send(batch -> batch.addSend(1, Opcode.SEND, true).local(source, 0, 33));

    // The second is Soft-RoCE's.
    assertThat(server.next().status())
        .isIn(CompletionStatus.LOCAL_LENGTH_ERROR, CompletionStatus.LOCAL_OPERATION_ERROR);
    assertThat(client.next().status()).isNotEqualTo(SUCCESS);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  @Needs(DeviceFeature.RNR_RETRY)
  void aSendWithNoReceiveFailsOnceItsRetriesAreSpent(int rnrRetries) {
    connect(RawEnd.spec(16, 16, 6, rnrRetries, 0));

    sendEmpty(1, false);

    assertThat(client.next().status()).isEqualTo(CompletionStatus.RNR_RETRY_EXCEEDED);
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void withUnlimitedRetriesASendWaitsForAReceive() {
    connect(SPEC);
    sendEmpty(1, true);
    await().during(Duration.ofMillis(200)).until(() -> !client.poll());

    server.receive(2, server.region(1, LOCAL_WRITE), 0, 1);

    assertThat(client.next().status()).isEqualTo(SUCCESS);
    assertThat(server.next().status()).isEqualTo(SUCCESS);
  }

  @Test
  @Needs(notIwarp = true)
  void aSilentPeerExhaustsTheRetries() {
    connect(RawEnd.spec(16, 16, 0, 7, 0));
    server.control(server.queuePair::fail);

    sendEmpty(1, true);

    assertThat(client.next().status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
  }

  @Test
  @Needs(notIwarp = true)
  void theErrorStateFlushesReceivesAfterThoseThatArrived() {
    connect(SPEC);
    Region buffer = server.region(1, LOCAL_WRITE);
    for (int id = 0; id < 3; id++) {
      server.receive(id, buffer, 0, 1);
    }
    sendEmpty(9, true);
    client.next();

    server.control(server.queuePair::fail);

    assertThat(Stream.generate(server::next).limit(3).map(done -> done.id() + " " + done.status()))
        .containsExactly("0 SUCCESS", "1 FLUSHED", "2 FLUSHED");
  }

  @Test
  void armingGivesOneEventAndNoMore() {
    connect(SPEC);
    Region buffer = server.region(1, LOCAL_WRITE);
    for (int round = 1; round <= 2; round++) {
      server.onLoop(server.queue::arm);
      for (int message = 0; message < 3; message++) {
        server.receive(message, buffer, 0, 1);
        sendEmpty(message, false);
        server.next();
      }
      int expected = round;
      await()
          .atMost(PATIENCE)
          .during(Duration.ofMillis(100))
          .until(() -> server.wakeUps.get() == expected);
    }
    assertThat(client.wakeUps).hasValue(0);
  }

  @Test
  void aQueueKeepsItsCompletionsWhenAskedToGrowWhichOnlyShmDoes() {
    connect(SPEC);
    Region buffer = server.region(1, LOCAL_WRITE);
    for (int id = 0; id < 10; id++) {
      server.receive(id, buffer, 0, 1);
      sendEmpty(id, true);
      client.next();
      if (id == 4) {
        assertThat(on(fabric.provider.control(), () -> server.queue.grow(5000)))
            .isEqualTo(fabric.provider == RdmaProvider.shm());
      }
    }

    assertThat(Stream.generate(server::next).limit(10).map(Done::id))
        .containsExactlyElementsOf(LongStream.range(0, 10).boxed().toList());
  }

  @Test
  @Needs(DeviceFeature.RNR_RETRY)
  void eachSideRunsWithItsOwnRetryCountsAndTrafficClass() {
    var listener = new RawEnd.Listener(fabric, fabric.address(0));
    client =
        RawEnd.resolve(fabric, null, listener.address)
            .prepare(RawEnd.spec(16, 16, 7, 7, 32))
            .connect();
    server = listener.next().prepare(RawEnd.spec(16, 16, 3, 0, 104)).accept();
    client.expect(CmEventType.ESTABLISHED);

    assertThat(
            Stream.of(client, server)
                .map(end -> on(fabric.provider.control(), end.queuePair::query)))
        .map(spec -> List.of(spec.retryCount(), spec.rnrRetryCount(), spec.trafficClass()))
        .containsExactly(List.of(7, 7, 32), List.of(3, 0, 104));
  }
}
