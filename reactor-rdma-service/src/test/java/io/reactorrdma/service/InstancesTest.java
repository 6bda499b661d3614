package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.reactorrdma.api.Idempotent;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/** One client, and several instances of its service. */
class InstancesTest {
  @RegisterExtension final Ends ends = new Ends();

  private final QuoteDesk a = new QuoteDesk("a");
  private final QuoteDesk b = new QuoteDesk("b");
  private RespClient client;

  private DisposableServer serve(QuoteDesk desk, int port) {
    return ends.serve(RdmaServer.create().port(port), Ends.handler(desk));
  }

  private Quotes clientOf(int... ports) {
    String[] addresses = IntStream.of(ports).mapToObj(p -> "127.0.0.1:" + p).toArray(String[]::new);
    client =
        ends.connect(
            RespClient.builder(RdmaClient.create()).addresses(addresses).timeout(PATIENCE));
    return Ends.SERVICES.client(Quotes.class, client);
  }

  private static Set<String> answering(Quotes quotes) {
    Set<String> names = new TreeSet<>();
    IntStream.range(0, 20).forEach(i -> names.add(quotes.who()));
    return names;
  }

  private static void awaitBoth(Quotes quotes) {
    await().atMost(PATIENCE).until(() -> answering(quotes).equals(Set.of("a", "b")));
  }

  @Test
  void callsAreSpreadAndAnInstanceThatIsDownGetsNoneUntilItIsBack() {
    int late = Machine.freePort();
    Quotes quotes = clientOf(late, serve(a, 0).port());
    assertThat(answering(quotes)).containsExactly("a");
    assertThat(client.call("WHO").block(PATIENCE).asString()).isEqualTo("a");

    serve(b, late);
    awaitBoth(quotes);
    var held = Flux.range(0, 10).flatMap(i -> quotes.held()).subscribe();
    await().atMost(PATIENCE).until(() -> a.started.get() + b.started.get() == 10);
    assertThat(a.started).hasValue(5);
    held.dispose();
  }

  @Test
  void aCallThatMayHaveRunIsNotSentAgain() {
    List<Channel> accepted = new CopyOnWriteArrayList<>();
    RdmaServer watched = RdmaServer.create().doOnConnection(c -> accepted.add(c.channel()));
    int late = Machine.freePort();
    Quotes quotes = clientOf(ends.serve(watched, Ends.handler(a)).port(), late);
    var call = quotes.held().toFuture();
    await().atMost(PATIENCE).until(() -> a.started.get() == 1);
    serve(b, late);
    await().atMost(PATIENCE).until(() -> quotes.who().equals("b"));

    accepted.forEach(Channel::close);

    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .withCauseInstanceOf(ConnectionLostException.class);
    awaitBoth(quotes);
    assertThat(a.started.get() + b.started.get()).isEqualTo(1);
  }

  interface Repeatable {
    @Idempotent
    Mono<String> held();
  }

  @Test
  void anIdempotentCallIsSentAgain() {
    List<Channel> accepted = new CopyOnWriteArrayList<>();
    RdmaServer watched = RdmaServer.create().doOnConnection(c -> accepted.add(c.channel()));
    int late = Machine.freePort();
    Quotes quotes = clientOf(ends.serve(watched, Ends.handler(a)).port(), late);
    var call = Ends.SERVICES.client(Repeatable.class, client).held().toFuture();
    await().atMost(PATIENCE).until(() -> a.started.get() == 1);
    serve(b, late);
    b.gate.tryEmitValue("from b");
    await().atMost(PATIENCE).until(() -> quotes.who().equals("b"));

    accepted.forEach(Channel::close);

    assertThat(call).succeedsWithin(PATIENCE).isEqualTo("from b");
  }

  @Test
  void anInstanceThatStopsGracefullyFailsNoCall() {
    RdmaServer graceful =
        RdmaServer.create().channelGroup(new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE));
    DisposableServer first = ends.serve(graceful, Ends.handler(a));
    Quotes quotes = clientOf(first.port(), serve(b, 0).port());
    awaitBoth(quotes);
    Set<Throwable> failures = ConcurrentHashMap.newKeySet();
    var load =
        Flux.range(0, 16)
            .flatMap(i -> Mono.defer(() -> client.request("WHO")).repeat(5_000_000))
            .subscribe(reply -> {}, failures::add);

    first.disposeNow(PATIENCE);

    assertThat(answering(quotes)).containsExactly("b");
    load.dispose();
    assertThat(failures).isEmpty();
  }

  @Test
  void callsOverTheServersLimitWaitAtTheClient() {
    Quotes quotes = clientOf(ends.serve(RdmaServer.create(), Ends.handler(a).maxCalls(2)).port());
    var all = Flux.range(0, 10).flatMap(i -> quotes.held()).count().toFuture();
    await().atMost(PATIENCE).until(() -> a.started.get() == 2);
    a.gate.tryEmitValue("open");

    assertThat(all).succeedsWithin(PATIENCE).isEqualTo(10L);
  }

  @Test
  void aWrongAddressFailsAtOnceAndIsNamed() {
    int port = Machine.freePort();
    assertThatThrownBy(clientOf(port)::who).hasMessageContaining(":" + port);
    for (String wrong : List.of("host", "host:0", "host:65536", "::1:7000", "a:1,b:2")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> RespClient.builder(RdmaClient.create()).addresses(wrong))
          .withMessageContainingAll(wrong, "host:port");
    }
  }

  @Test
  void aNameStandsForAllOfItsAddresses(@TempDir Path folder) throws IOException {
    int port = Machine.freePort();
    ends.serve(RdmaServer.create().host("127.0.0.1").port(port), Ends.handler(a));
    ends.serve(RdmaServer.create().host("127.0.0.2").port(port), Ends.handler(b));
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 desk\n127.0.0.2 desk\n");

    try (Child caller =
        Child.java(List.of("-Djdk.net.hosts.file=" + hosts), Caller.class, "desk:" + port)) {
      assertThat(caller.awaitSuccess()).contains("answered by [a, b]");
    }
  }

  static class Caller {
    public static void main(String[] addresses) {
      RespClient client = RespClient.builder(RdmaClient.create()).addresses(addresses).build();
      Quotes quotes = Ends.SERVICES.client(Quotes.class, client);
      awaitBoth(quotes);
      System.out.println("answered by " + answering(quotes));
      client.dispose();
    }
  }
}
