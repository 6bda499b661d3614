package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.fixtures.Devices;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.fixtures.Tap;
import io.reactorrdma.internal.counters.ResourceTracker;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CmEventType;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Whatever happens to a connection, in whatever state, it has one outcome and leaks nothing. */
class SetUpFaultsTest extends EndpointFixture {
  private final Tap tap = new Tap(fabric.provider);
  private final RdmaEndpoints tapped =
      endpoints.settings(settings -> settings.withProvider(tap.provider));
  private final List<Throwable> dropped = new CopyOnWriteArrayList<>();

  SetUpFaultsTest() {
    super(Fabric.shm());
  }

  @BeforeEach
  void catchSecondOutcomes() {
    reactor.core.publisher.Hooks.onErrorDropped(dropped::add);
  }

  @AfterEach
  void thereWasNoSecondOutcome() {
    reactor.core.publisher.Hooks.resetOnErrorDropped();
    assertThat(dropped).isEmpty();
  }

  private InetSocketAddress acceptAll(RdmaEndpoints with) {
    RdmaListener listener = listen(with);
    listener
        .requests()
        .flatMap(
            request ->
                Mono.usingWhen(
                        request.accept(), endpoint -> endpoint.events().then(), RdmaEndpoint::close)
                    .onErrorComplete())
        .subscribe();
    return listener.localAddress();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "newId",
        "resolveAddress",
        "resolveRoute",
        "device",
        "allocateDomain",
        "createCompletionQueue",
        "createQueuePair",
        "localAddress",
        "connect"
      })
  void aFailedStepOfTheClientsIsReported(String step) {
    InetSocketAddress address = acceptAll(endpoints);
    tap.fail(step);

    assertThat(failureOf(tapped.resolve(address).flatMap(RdmaEndpoint::connect)))
        .hasMessage("injected failure of " + step);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"device", "allocateDomain", "createCompletionQueue", "createQueuePair", "accept"})
  void aFailedStepOfTheServersReachesTheClientAsTheReason(String step) {
    InetSocketAddress address = acceptAll(tapped);
    tap.fail(step);

    assertThat(failureOf(endpoints.resolve(address).flatMap(RdmaEndpoint::connect)))
        .isInstanceOf(ConnectException.class)
        .hasMessageEndingWith("injected failure of " + step);
  }

  /** A state in which the client can be held: by losing an event, or by holding up a verb. */
  enum Stall {
    RESOLVING_ADDRESS(CmEventType.ADDRESS_RESOLVED, "resolveAddress"),
    RESOLVING_ROUTE(CmEventType.ROUTE_RESOLVED, "resolveRoute"),
    PREPARING(null, "createQueuePair"),
    HANDSHAKING(CmEventType.ESTABLISHED, "connect");

    final CmEventType lostEvent;
    final String lastVerb;

    Stall(CmEventType lostEvent, String lastVerb) {
      this.lostEvent = lostEvent;
      this.lastVerb = lastVerb;
    }
  }

  private final CountDownLatch resume = new CountDownLatch(1);

  private CompletableFuture<RdmaEndpoint> stallIn(Stall stall, RdmaEndpoints with) {
    InetSocketAddress address = acceptAll(endpoints);
    tap.drop(event -> event.type() == stall.lostEvent);
    if (stall == Stall.PREPARING) {
      tap.intercept(
          stall.lastVerb,
          (arguments, proceed) -> {
            resume.await();
            return proceed.call();
          });
    }
    fabric.closeLater(resume::countDown);
    var outcome = with.resolve(address).flatMap(RdmaEndpoint::connect).toFuture();
    quickly().until(() -> tap.calls(stall.lastVerb) == 1 || outcome.isDone());
    return outcome;
  }

  private static org.awaitility.core.ConditionFactory quickly() {
    return await().pollInterval(Duration.ofMillis(1)).atMost(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource
  void cancellingInAnyStateLeavesOnlyTheListener(Stall stall) {
    stallIn(stall, tapped).cancel(false);
    resume.countDown();

    quickly().untilAsserted(() -> assertThat(fabric.provider.tracker().snapshot()).isEmpty());
  }

  @ParameterizedTest
  @EnumSource
  void aTimeoutInAnyStateIsReported(Stall stall) {
    Duration limit = Duration.ofMillis(200);
    var outcome =
        stallIn(
            stall,
            tapped
                .runOn(Fabric.PLAIN_LOOP)
                .settings(settings -> settings.withConnectTimeout(limit)));
    // The connection's timer is on the same loop and was set earlier, so it runs first.
    Fabric.PLAIN_LOOP.schedule(resume::countDown, limit.toNanos(), TimeUnit.NANOSECONDS);

    assertThat(outcome)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(ConnectTimeoutException.class);
  }

  static Stream<Arguments> everyEventInEveryStall() {
    return Stream.of(Stall.values())
        .flatMap(stall -> Stream.of(CmEventType.values()).map(type -> Arguments.of(stall, type)));
  }

  @ParameterizedTest
  @MethodSource("everyEventInEveryStall")
  void anyEventDuringSetUpGivesOneOutcome(Stall stall, CmEventType type) {
    var outcome = stallIn(stall, tapped);
    tap.drop(event -> false);
    Consumer<CmEvent> link = tap.handlers.get(0);

    link.accept(new CmEvent(type, 0, new byte[0]));
    if (stall.lostEvent != null) {
      link.accept(new CmEvent(stall.lostEvent, 0, new byte[0]));
    }
    resume.countDown();

    if (ENDING.contains(type)) {
      assertThat(outcome)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(IOException.class);
    } else {
      closeLater(Mono.fromFuture(outcome).block(PATIENCE));
    }
  }

  private static final Set<CmEventType> ENDING =
      EnumSet.of(
          CmEventType.ADDRESS_ERROR,
          CmEventType.ROUTE_ERROR,
          CmEventType.CONNECT_ERROR,
          CmEventType.UNREACHABLE,
          CmEventType.REJECTED,
          CmEventType.DISCONNECTED,
          CmEventType.DEVICE_REMOVAL,
          CmEventType.ADDRESS_CHANGE,
          CmEventType.TIMEWAIT_EXIT);

  @ParameterizedTest
  @EnumSource
  void anyEventOnAnEstablishedConnectionEndsItOnceOrNotAtAll(CmEventType type) {
    connect(tapped, endpoints);
    var ended = client.events().then().toFuture();

    tap.handlers.get(0).accept(new CmEvent(type, 0, new byte[0]));
    tap.handlers.get(0).accept(new CmEvent(type, 0, new byte[0]));

    if (ENDING.contains(type)) {
      quickly().until(ended::isDone);
      boolean orderly = type == CmEventType.DISCONNECTED || type == CmEventType.TIMEWAIT_EXIT;
      assertThat(ended.isCompletedExceptionally()).isEqualTo(!orderly);
    } else {
      client.completions(Mono.empty()).blockLast(PATIENCE);
      on(fabric.provider.control(), () -> null);
      assertThat(tap.calls("disconnect")).isZero();
    }
  }

  @Test
  void cancellingAtRandomMomentsLeaksNothing() {
    InetSocketAddress address = acceptAll(endpoints);
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      Disposable attempt =
          Mono.usingWhen(
                  endpoints.resolve(address),
                  endpoint -> endpoint.connect().then(Mono.never()),
                  RdmaEndpoint::close)
              .subscribe();
      LockSupport.parkNanos(random.nextInt(3_000_000));
      attempt.dispose();
    }

    fabric.awaitNoHandles();
  }

  /** Repeated, since the control thread may close the socket before or after the loop has ended. */
  @RepeatedTest(100)
  void shuttingTheLoopDownClosesWhatRanOnIt() {
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    connect(endpoints.runOn(loops), endpoints);

    loops.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();

    assertThat(client.events().then().onErrorComplete().toFuture()).succeedsWithin(PATIENCE);
    assertThat(failureOf(client.completions(Mono.empty()))).hasMessageContaining("shut down");
    quickly().until(() -> fabric.open(ResourceTracker.Kind.QUEUE_PAIR) == 0);
  }

  @Test
  void aLoopsConnectionsShareOneQueueUntilTheDeviceHasNoLargerOne() {
    int perConnection = 2 * RdmaSettings.defaults().queueDepth();
    tap.intercept(
        "capabilities", (arguments, proceed) -> Devices.withCompletions(5 * perConnection));
    InetSocketAddress address = acceptAll(endpoints);
    RdmaEndpoints onOneLoop = tapped.runOn(Fabric.PLAIN_LOOP);

    for (int count = 1; count <= 6; count++) {
      resolve(onOneLoop, address).connect().block(PATIENCE);
      assertThat(tap.calls("createCompletionQueue")).isEqualTo(count <= 5 ? 1 : 2);
    }
  }
}
