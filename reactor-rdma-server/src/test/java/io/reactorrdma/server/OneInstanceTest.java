package io.reactorrdma.server;

import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** A client's commands, subscriptions and transactions are on one of its instances at a time. */
class OneInstanceTest {
  @RegisterExtension final Ends ends = new Ends();
  private final Queue<String> blockedOn = new ConcurrentLinkedQueue<>();

  private DisposableServer serve(String name, RdmaServer transport) {
    return ends.bind(
        transport.handle(
            RespHandler.builder()
                .include(Cache.create(16 << 20))
                .immediate("WHO", 1, request -> RespValue.bulk(name))
                .command(
                    "BRPOP",
                    3,
                    request -> Mono.<RespValue>never().doFirst(() -> blockedOn.add(name)))
                .build()));
  }

  private static RespClient.Builder builder(TransportMode mode, DisposableServer... instances) {
    return RespClient.builder(RdmaClient.create().mode(mode))
        .addresses(
            Flux.fromArray(instances)
                .map(instance -> "127.0.0.1:" + instance.port())
                .toStream()
                .toArray(String[]::new))
        .timeout(PATIENCE);
  }

  /** Returns who has the commands and the transactions, once a message has got through. */
  private List<String> whereAllIs(RespClient client) {
    Queue<Object> messages = new ConcurrentLinkedQueue<>();
    Runnable publish = () -> client.publish("news", "hello").subscribe();
    ends.closeLater(client.subscribe("news", publish).subscribe(messages::add));
    eventually(() -> assertThat(messages).isNotEmpty());
    return Flux.concat(client.transaction(tx -> tx.call("WHO")), client.call("WHO"))
        .map(RespValue::asString)
        .collectList()
        .block(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void whenOneConnectionMustMoveAllDo(TransportMode mode) {
    DisposableServer a = serve("a", RdmaServer.create().mode(mode));
    RespClient client =
        ends.closeLater(builder(mode, a, serve("b", RdmaServer.create().mode(mode))).build());
    assertThat(whereAllIs(client)).containsOnly("a");
    var blocked = client.call("BRPOP", "jobs", 0).toFuture();
    eventually(() -> assertThat(blockedOn).containsExactly("a"));

    a.disposeNow();

    assertThat(client.transaction(tx -> tx.call("WHO")).block(PATIENCE).asString()).isEqualTo("b");
    assertThat(client.call("WHO").block(PATIENCE).asString()).isEqualTo("b");
    assertThat(blocked)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(ConnectionLostException.class)
        .withMessageContaining("another instance");
    eventually(() -> assertThat(client.publish("news", "again").block(PATIENCE)).isEqualTo(1));
  }

  @Test
  void anInstanceThatIsOnlyFullKeepsItsClient() {
    DisposableServer full = serve("a", RdmaServer.create().settings(s -> s.withMaxConnections(1)));
    RespClient client =
        ends.closeLater(builder(TransportMode.RDMA, full, serve("b", RdmaServer.create())).build());
    client.set("k", "v").block(PATIENCE);
    Queue<String> log = ends.logOf(RespClient.class.getName());

    var transaction = client.transaction(tx -> tx.call("WHO")).toFuture();

    eventually(() -> assertThat(log).anyMatch(line -> line.startsWith("Cannot connect")));
    assertThat(transaction).isNotDone();
    assertThat(client.get("k").block(PATIENCE)).isEqualTo("v");
  }

  @Test
  void anInstanceThatAcceptsButCannotServeIsPassedOver() {
    DisposableServer loading =
        ends.bind(
            RdmaServer.create()
                .handle((in, out) -> out.sendString(in.receive().map(any -> "-LOADING\r\n"))));
    RespClient client =
        ends.closeLater(
            builder(TransportMode.RDMA, loading, serve("b", RdmaServer.create())).build());

    assertThat(whereAllIs(client)).containsOnly("b");
  }

  @ParameterizedTest
  @EnumSource(names = {"RDMA", "TCP"})
  void aTransportWhoseAddressVariesStaysWithTheFirstThatAnswered(TransportMode mode) {
    List<DisposableServer> both =
        List.of(
            serve("a", RdmaServer.create().mode(mode)), serve("b", RdmaServer.create().mode(mode)));
    AtomicInteger turn = new AtomicInteger();
    RdmaClient inTurn =
        RdmaClient.create()
            .mode(mode)
            .remoteAddress(
                () ->
                    InetSocketAddress.createUnresolved(
                        "127.0.0.1", both.get(turn.get() % 2).port()))
            .doOnConnected(connection -> turn.incrementAndGet());
    RespClient client = ends.closeLater(RespClient.builder(inTurn).timeout(PATIENCE).build());
    client.set("k", "v").block(PATIENCE);

    assertThat(whereAllIs(client)).containsOnly("a");
  }

  @Test
  void aConnectionKeepsTheNameThatWasDialledWhichTlsChecks() {
    RdmaClient named = RdmaClient.create().host("localhost").port(ends.bind(Ends.ECHO).port());
    assertThat(((InetSocketAddress) ends.connect(named).channel().remoteAddress()).getHostString())
        .isEqualTo("localhost");
  }

  @Test
  void whenNoInstanceHasEverAnsweredTheCauseComesAtOnce() {
    DisposableServer a = serve("a", RdmaServer.create());
    DisposableServer b = serve("b", RdmaServer.create());
    RespClient client =
        ends.closeLater(builder(TransportMode.RDMA, a, b).timeout(Duration.ofHours(1)).build());
    a.disposeNow();
    b.disposeNow();

    for (Mono<?> each :
        List.of(
            client.call("WHO"),
            client.request("WHO"),
            client.transaction(tx -> tx.call("WHO")),
            client.subscribe("news").next())) {
      assertThatThrownBy(() -> each.block(PATIENCE)).hasMessageContaining("Connection refused");
    }
  }
}
