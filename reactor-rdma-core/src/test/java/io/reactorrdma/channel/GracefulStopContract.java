package io.reactorrdma.channel;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.fixtures.Fabric;
import java.net.ConnectException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/** A pooled {@code HttpClient} in a closed loop, while its server stops gracefully. */
abstract class GracefulStopContract {
  private static final int WARM_REQUESTS = 5;

  /** Without a pause, the next request can cross the close on any transport. */
  private static final Duration PAUSE = Duration.ofMillis(50);

  @RegisterExtension final Fabric fabric;

  GracefulStopContract(Fabric fabric) {
    this.fabric = fabric;
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void theRequestAfterTheLastReplyIsRefusedAndNotLost(TransportMode mode) {
    // One loop for both ends and the pause, so that a busy machine holds up all three alike.
    RdmaLoopResources loop =
        RdmaLoopResources.create(RdmaSettings.defaults(), Fabric.PLAIN_LOOP).mode(mode);
    ChannelGroup accepted = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    AtomicInteger started = new AtomicInteger();
    CompletableFuture<Void> lastStarted = new CompletableFuture<>();
    CompletableFuture<String> lastReply = new CompletableFuture<>();
    DisposableServer server =
        HttpServer.create()
            .runOn(loop)
            .bindAddress(() -> fabric.address(0))
            .channelGroup(accepted)
            .handle(
                (request, response) -> {
                  if (started.incrementAndGet() <= WARM_REQUESTS) {
                    return response.sendString(Mono.just("reply"));
                  }
                  lastStarted.complete(null);
                  return response.sendString(Mono.fromFuture(lastReply));
                })
            .bindNow(PATIENCE);
    fabric.closeLater(server::dispose);
    ConnectionProvider pool = ConnectionProvider.create("test", 1);
    fabric.closeLater(() -> pool.disposeLater().block(PATIENCE));
    HttpClient client = HttpClient.create(pool).runOn(loop).remoteAddress(server::address);
    AtomicInteger answered = new AtomicInteger();
    Flux<String> closedLoop =
        client
            .get()
            .responseSingle((response, body) -> body.asString())
            .doOnNext(reply -> answered.incrementAndGet())
            .delayElement(PAUSE, Schedulers.fromExecutorService(Fabric.PLAIN_LOOP))
            .repeat(WARM_REQUESTS + 1);
    CompletableFuture<Void> ended = closedLoop.then().toFuture();
    assertThat(lastStarted).succeedsWithin(PATIENCE);

    Thread stopper = new Thread(() -> server.disposeNow(PATIENCE));
    stopper.start();
    server.onDispose().block(PATIENCE);
    await().atMost(PATIENCE).until(() -> stopper.getState() == Thread.State.TIMED_WAITING);
    lastReply.complete("reply");

    assertThat(ended)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(ConnectException.class);
    assertThat(answered).hasValue(WARM_REQUESTS + 1);
  }
}
