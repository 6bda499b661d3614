package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Authority.tls;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.ChangesGuest;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

/** The meters, TLS, the modes, pooling and stopping, on a real device. */
@Lab
class ModesLabTest extends MetersContract {
  ModesLabTest() {
    super(TransportKind.RDMA);
  }

  @Override
  String host() {
    return Machine.labAddress();
  }

  @Test
  void mutualTlsHoldsOnRdmaAndOnTcp() throws Exception {
    Queue<String> fallbacks = ends.fallbackLog();
    Authority authority = new Authority("ours");
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .host(host)
                .mode(AUTO)
                .secure(tls(authority.mutualServer(host)))
                .handle(RespHandler.builder().immediate("WHOAMI", 1, TlsTest::whoAmI).build()));
    RdmaClient alice =
        client(server, AUTO).secure(tls(authority.identify(authority.client(), "alice")));

    assertServedAsAlice(alice.mode(RDMA), TransportKind.RDMA);
    assertThatThrownBy(alice.secure(tls(new Authority("stranger").client()))::connectNow)
        .hasCauseInstanceOf(SSLHandshakeException.class);
    assertThat(fallbacks).isEmpty();

    assertServedAsAlice(alice, TransportKind.TCP);
  }

  private void assertServedAsAlice(RdmaClient transport, TransportKind expected) {
    RespClient client = ends.closeLater(RespClient.builder(transport).timeout(PATIENCE).build());
    assertThat(client.call("WHOAMI").block(PATIENCE).asString()).isEqualTo("CN=alice");
    assertThat(client.transport()).contains(expected);
  }

  @Test
  @ChangesGuest
  void aSubscriptionAndItsPublisherOutliveTheirDevice() {
    DisposableServer server =
        ends.bind(
            RdmaServer.create()
                .host(host)
                .mode(AUTO)
                .handle(RespHandler.builder().include(Cache.create()).build()));
    // With any provider, the connections would go on in shared memory.
    RdmaClient transport = client(server, AUTO).provider(RdmaProvider.disni());
    RespClient client = ends.closeLater(RespClient.builder(transport).timeout(PATIENCE).build());
    AtomicInteger subscribed = new AtomicInteger();
    Queue<String> received = new ConcurrentLinkedQueue<>();
    ends.closeLater(
        client
            .subscribe("news", subscribed::incrementAndGet)
            .subscribe(news -> received.add(news.payload().asString().strip())));
    eventually(() -> assertThat(subscribed).hasValue(1));
    List<String> sent = new ArrayList<>();
    Runnable publish =
        () -> {
          sent.add("" + sent.size());
          client.publish("news", sent.get(sent.size() - 1) + " ".repeat(20_000)).block(PATIENCE);
        };

    publishUntil(TransportKind.RDMA, client, publish);
    try (Child removal = Child.start("rdma", "link", "delete", "rxe0")) {
      publishUntil(TransportKind.TCP, client, publish);
      removal.awaitSuccess();
    } finally {
      try (Child addition = Child.start("rdma link add rxe0 type rxe netdev lab0".split(" ", -1))) {
        addition.awaitSuccess();
      }
    }
    publishUntil(TransportKind.RDMA, client, publish);

    eventually(() -> assertThat(received).containsExactlyElementsOf(sent));
    assertThat(subscribed).hasValue(1);
  }

  private static void publishUntil(TransportKind path, RespClient client, Runnable publish) {
    eventually(
        () -> {
          publish.run();
          assertThat(client.transport()).contains(path);
        });
  }

  @Test
  void aWildcardServesAllThreeTransportsOnOnePort() {
    Queue<String> fallbacks = ends.fallbackLog();
    DisposableServer server = ends.bind(echo.host("0.0.0.0").mode(AUTO));
    RdmaClient client = client(server, AUTO).host(host);

    assertThat(ends.roundTrip(client)).isEqualTo(TransportKind.RDMA);
    assertThat(ends.roundTrip(client.host("127.0.0.1"))).isEqualTo(TransportKind.SHARED_MEMORY);
    assertThat(ends.roundTrip(client.mode(TCP))).isEqualTo(TransportKind.TCP);
    assertThat(fallbacks).isEmpty();
  }

  @Test
  void aClientThatRdmaLeavesWaitingFallsBackAtItsDeadline() {
    DoubleSupplier timeouts = change("fallbacks", "side", "client", "reason", "timeout");
    DisposableServer server = ends.bindSilentOnRdma(echo);

    assertThat(ends.roundTrip(client(server, AUTO).fallbackAfter(Duration.ofSeconds(1))))
        .isEqualTo(TransportKind.TCP);
    assertMovesBy(1, timeouts);
  }

  @Test
  void aPoolLendsOneQueuePairAgainAndAgain() {
    DoubleSupplier opened = change("connections.opened", "transport", "rdma");
    RdmaClient client =
        RdmaClient.create(ends.closeLater(ConnectionProvider.create("lab", 1)))
            .host(host)
            .port(ends.bind(echo).port());

    for (int i = 0; i < 5; i++) {
      assertThat(TransportKind.of(PoolTest.borrow(client))).isEqualTo(TransportKind.RDMA);
    }

    assertMovesBy(2, opened);
  }

  @Test
  void stoppingAnswersWhatIsInFlight() {
    for (String handler : List.of("plain", "resp")) {
      AtomicInteger started = new AtomicInteger();
      CompletableFuture<Void> release = new CompletableFuture<>();
      DisposableServer server =
          ends.bind(
              StoppingTest.server(handler, started::incrementAndGet, Mono.fromFuture(release))
                  .settings(settings -> settings.withCloseTimeout(PATIENCE))
                  .host(host));
      Connection connection = ends.connect(client(server, RDMA));
      assertThat(TransportKind.of(connection.channel())).isEqualTo(TransportKind.RDMA);
      CompletableFuture<Integer> reply = StoppingTest.ask(connection);
      eventually(() -> assertThat(started).hasValue(1));

      CompletableFuture<Void> stopped = StoppingTest.stop(server, Duration.ofDays(1));
      server.onDispose().block(PATIENCE);
      assertThatThrownBy(client(server, RDMA)::connectNow).hasMessageContaining("refused");
      release.complete(null);

      StoppingTest.assertAnswered(reply);
      assertThat(stopped).succeedsWithin(PATIENCE);
    }
  }
}
