package io.reactorrdma.endpoint;

import static io.reactorrdma.fixtures.Fabric.on;
import static io.reactorrdma.fixtures.Fabric.take;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static io.reactorrdma.verbs.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.fixtures.Fabric;
import io.reactorrdma.verbs.RdmaException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Second subscribers, retries and repeats harm nobody else, on any provider. */
abstract class ResubscriptionContract extends MessageFixture {
  /** Far more than one turn of a loop may bring, and few enough to end a test that fails. */
  private static final int RUNAWAY = 20_000;

  private final EventLoop loop = Fabric.PLAIN_LOOP.next();
  private final RdmaEndpoints onOneLoop = endpoints.runOn(loop);

  ResubscriptionContract(Fabric fabric) {
    super(fabric);
  }

  private Mono<RdmaEndpoint> dial(RdmaListener listener) {
    return resolve(endpoints, listener.localAddress()).connect();
  }

  @Test
  void aSecondSubscriberToTheRequestsAffectsOnlyItself() {
    RdmaListener listener = listen(endpoints);
    listener.requests().flatMap(ConnectRequest::accept).subscribe(this::closeLater);

    assertThat(failureOf(listener.requests())).isInstanceOf(IllegalStateException.class);
    listener.requests().onErrorComplete().subscribe().dispose();

    assertThat(dial(listener).toFuture()).succeedsWithin(PATIENCE);
  }

  @Test
  void retryingTheRequestsEndsAfterOneClientsErrorHasClosedTheListener() {
    RdmaListener listener = listen(endpoints);
    AtomicInteger errors = new AtomicInteger();
    var served =
        listener
            .requests()
            .flatMap(request -> request.reject("no").then(Mono.error(new RdmaException("bad"))))
            .doOnError(error -> errors.incrementAndGet())
            .retry(RUNAWAY)
            .then()
            .toFuture();

    failureOf(dial(listener));

    assertThat(served).succeedsWithin(PATIENCE);
    assertThat(errors).hasValue(1);
  }

  @Test
  void cancellingTheRequestsClosesTheListenerAndRepeatingThemFails() {
    RdmaListener listener = listen(endpoints);

    listener.requests().subscribe().dispose();

    assertThat(failureOf(listener.requests().repeat(RUNAWAY))).hasMessageContaining("closed");
    assertThat(failureOf(dial(listener))).isInstanceOf(ConnectException.class);
  }

  @Test
  void repeatingAReceiveEndsWithAnErrorWhenThePeerHasClosed() {
    connect();
    var received = server.execute(receiveIn(0)).repeat(RUNAWAY).then().toFuture();

    peerCloses();

    assertThat(received)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(RdmaException.class)
        .withMessageContaining("connection is closed");
  }

  @Test
  void aReceiveThatComesJustAfterThePeersCloseIsEmpty() {
    connect();
    peerCloses();

    assertThat(server.execute(receiveIn(0)).blockOptional(PATIENCE)).isEmpty();
  }

  @Test
  void noPublisherStarvesItsLoopHoweverItIsRepeated() {
    connect(endpoints, onOneLoop);
    RdmaListener open = listen(onOneLoop);
    BlockingQueue<ConnectRequest> requests = requests(open);
    dial(open).onErrorComplete().subscribe();
    ConnectRequest answered = take(requests);
    answered.reject("no").block(PATIENCE);
    RdmaListener closed = listen(onOneLoop);
    closed.close().block(PATIENCE);
    InetSocketAddress unresolved = InetSocketAddress.createUnresolved("nowhere", 1);
    abandon(receiveIn(0));
    send(1, 1);

    assertEachYields(
        Map.of(
            "a short receive", server.execute(WorkRequest.receive(inbox, 0, 1)),
            "a foreign region", server.execute(sendOf(1)),
            "a second accept", server.accept(),
            "no work", server.executeAll(Flux.empty())));
    server.execute(receiveIn(0)).block(PATIENCE);
    peerCloses();
    Map<String, Publisher<?>> ended = new LinkedHashMap<>();
    ended.put("receive", server.execute(receiveIn(0)));
    ended.put("send", server.execute(WorkRequest.send(inbox, 0, 1)));
    ended.put("idle work", server.completions(Flux.never()));
    ended.put("events", server.events());
    ended.put("connection events", server.connectionEvents());
    ended.put("register", server.register(1));
    ended.put("close", server.close());
    ended.put("second subscriber", open.requests());
    ended.put("closed requests", closed.requests());
    ended.put("close listener", closed.close());
    ended.put("reject", answered.reject("again"));
    ended.put("accept", answered.accept());
    ended.put("listen", onOneLoop.listen(unresolved));
    ended.put("resolve", onOneLoop.resolve(unresolved));
    assertEachYields(ended);
  }

  @Test
  void workThatCompletesAtOnceAndIsRepeatedLetsTheLoopTurn() {
    connect(endpoints, onOneLoop);
    RemoteRegion target = client.register(1, REMOTE_WRITE).block(PATIENCE).descriptor();

    assertEachYields(Map.of("write", server.execute(WorkRequest.write(inbox, 0, 1, target, 0))));
  }

  /** A timer fires only between turns, as sockets are read, so it shows that the loop turns. */
  private void assertEachYields(Map<String, Publisher<?>> publishers) {
    publishers.forEach(
        (name, publisher) -> {
          AtomicInteger rounds = new AtomicInteger();
          AtomicBoolean turned = new AtomicBoolean();
          Runnable startTimer = () -> loop.schedule(() -> turned.set(true), 0, TimeUnit.SECONDS);
          Flux<?> stubborn =
              Flux.from(publisher)
                  .onErrorComplete()
                  .repeat(
                      () -> {
                        if (rounds.incrementAndGet() == 2) {
                          startTimer.run();
                        }
                        return !turned.get() && rounds.get() < RUNAWAY;
                      });

          assertThat(on(loop, () -> stubborn.then().toFuture())).as(name).succeedsWithin(PATIENCE);
          assertThat(rounds).as(name).hasValueLessThan(RUNAWAY);
        });
  }

  @Test
  void anEndlessRetryDoesNotKeepItsLoopFromShuttingDown() {
    EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    connect(endpoints, endpoints.runOn(loops));
    AtomicInteger rounds = new AtomicInteger();
    CompletableFuture<Void> stubborn =
        server
            .execute(receiveIn(0))
            .onErrorComplete()
            .repeat(() -> rounds.incrementAndGet() < RUNAWAY)
            .then()
            .toFuture();
    settle(server);

    var terminated = loops.shutdownGracefully(0, 0, TimeUnit.SECONDS);

    assertThat(terminated.awaitUninterruptibly(PATIENCE.toMillis())).isTrue();
    await().atMost(PATIENCE).until(() -> rounds.get() > 3);
    assertThat(stubborn.cancel(false)).as("still going, at a measured pace").isTrue();
  }
}
