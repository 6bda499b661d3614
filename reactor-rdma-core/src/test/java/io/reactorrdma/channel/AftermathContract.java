package io.reactorrdma.channel;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.randomBytes;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.ChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.internal.CompletionSink;
import io.reactorrdma.verbs.internal.Opcode;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a stall, an end or a refusal leaves behind: no busy loop, no timer and no handle. */
abstract class AftermathContract extends ChannelFixture {
  private static final List<String> VERBS =
      List.of("postSends", "postReceives", "place", "poll", "arm", "fail", "disconnect");

  final Tap tap;

  AftermathContract(Fabric fabric) {
    super(fabric);
    tap = new Tap(fabric.provider);
  }

  /** A loop polls when its timers wake it, twice a second. A busy one would poll without end. */
  private void assertThatTheLoopsComeToRest() {
    AtomicInteger last = new AtomicInteger(verbCalls());
    await()
        .pollInterval(Duration.ofMillis(500))
        .atMost(PATIENCE)
        .during(Duration.ofSeconds(1))
        .until(() -> verbCalls() - last.getAndSet(verbCalls()) < 30);
  }

  private void tamperWithCompletions(UnaryOperator<CompletionSink> change) {
    tap.intercept(
        "poll",
        (arguments, proceed) -> {
          arguments[0] = change.apply((CompletionSink) arguments[0]);
          return proceed.call();
        });
  }

  private int verbCalls() {
    return VERBS.stream().mapToInt(tap::calls).sum();
  }

  @Test
  void aReaderWithNoDemandLeavesItsLoopAsleepAndOthersServed() {
    InetSocketAddress address = listen(QUIET.withProvider(tap.provider));
    connect(address, QUIET.withProvider(tap.provider));
    Side stalled = server;
    on(stalled.channel.eventLoop(), () -> stalled.channel.config().setAutoRead(false));
    byte[] threeWindows = randomBytes(3 * 131072);

    client.send(threeWindows);

    assertThatTheLoopsComeToRest();
    connect(address, QUIET);
    assertThatBytesFlowBothWays();
    stalled.channel.config().setAutoRead(true);
    assertThat(stalled.awaitBytes(threeWindows.length)).isEqualTo(threeWindows);
  }

  @ParameterizedTest
  @ValueSource(strings = {"own close", "peer's close", "abort", "limit", "bad peer", "failed verb"})
  void noTimerOutlivesAConnectionWhateverEndedIt(String reason) throws InterruptedException {
    RdmaSettings restless = QUIET.withProvider(tap.provider).withKeepalive(Duration.ofMillis(20));
    InetSocketAddress address = listen(restless.withMaxConnections(1));
    // Two ends on one loop share a completion queue, which is tapped only if its maker is.
    connect(address, QUIET.withProvider(tap.provider));
    assertThatBytesFlowBothWays();

    switch (reason) {
      case "own close" -> server.channel.close();
      case "peer's close" -> client.channel.close();
      case "abort" -> {
        server.channel.config().setOption(ChannelOption.SO_LINGER, 0);
        server.channel.close();
      }
      case "limit" -> {
        assertThat(dial(address, restless, new Side()).await().cause())
            .hasMessageContaining("maxConnections");
        server.channel.close();
      }
      case "bad peer" -> {
        tamperWithCompletions(
            sink ->
                (id, status, arrival, length, immediate, queuePair) ->
                    sink.onCompletion(id, status, arrival, length, -1, queuePair));
        on(server.channel.eventLoop(), () -> "any poll that began before that has ended");
        client.send(new byte[1]);
      }
      default -> tap.fail("postSends");
    }

    assertThat(server.inactive).succeedsWithin(PATIENCE);
    await().atMost(PATIENCE).until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 0);
    int callsAtTheEnd = verbCalls();
    Thread.sleep(200);
    assertThat(verbCalls()).as("verbs called, ten keepalives later").isEqualTo(callsAtTheEnd);
  }

  @Test
  void aStaleCompletionNeverReachesTheNextConnectionWithItsNumber() {
    loops = Fabric.PLAIN_LOOP;
    AtomicLong lastReceive = new AtomicLong();
    AtomicLong stale = new AtomicLong(-1);
    AtomicBoolean injected = new AtomicBoolean();
    tamperWithCompletions(
        sink ->
            (id, status, arrival, length, immediate, queuePair) -> {
              if (status == CompletionStatus.SUCCESS && arrival == Opcode.WRITE_WITH_IMMEDIATE) {
                lastReceive.set(id);
                if (stale.get() != -1) {
                  injected.set(true);
                  sink.onCompletion(stale.get(), status, arrival, 100, 100, queuePair);
                  sink.onCompletion(
                      stale.get(), CompletionStatus.FLUSHED, arrival, 0, 0, queuePair);
                }
              }
              sink.onCompletion(id, status, arrival, length, immediate, queuePair);
            });
    InetSocketAddress address = listen(QUIET.withProvider(tap.provider));

    // Slots are reused oldest first, so go on until one comes round again.
    Map<Long, Long> idsBySlot = new HashMap<>();
    for (boolean reused = false; !reused; ) {
      connect(address, QUIET.withProvider(tap.provider));
      client.send(new byte[] {1});
      server.awaitBytes(1);
      Long earlier = idsBySlot.put(lastReceive.get() >>> 44, lastReceive.get());
      reused = earlier != null;
      stale.set(reused ? earlier : -1);
      client.send(new byte[] {2});
      server.awaitBytes(2);
      done(client.channel.close());
      server.awaitClosedInOrder();
      assertThat(server.awaitBytes(0)).containsExactly(1, 2);
    }
    assertThat(injected).isTrue();
  }

  /** libibverbs does not return from destroying a queue until its count of each is the same. */
  @Test
  void everyEventThatIsTakenIsAcknowledgedOnceSoACloseFinishes() {
    connect(QUIET.withProvider(tap.provider).withSpinTime(Duration.ZERO));
    server.echo = true;
    for (int i = 1; i <= 50; i++) {
      client.send(new byte[1]);
      client.send(new byte[1]);
      client.awaitBytes(2 * i);
    }
    assertThat(tap.calls("arm")).isGreaterThan(25);

    done(client.channel.close());

    server.awaitClosedInOrder();
    assertThat(
            on(fabric.provider.control(), () -> fabric.open(ResourceTracker.Kind.COMPLETION_QUEUE)))
        .isZero();
  }
}
