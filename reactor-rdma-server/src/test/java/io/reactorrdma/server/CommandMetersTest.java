package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.RDMA;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

class CommandMetersTest {
  private static final RespValue OK = RespValue.simple("OK");
  private static final String KEY = "micrometer.observation";

  @RegisterExtension final Ends ends = new Ends();
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final ObservationRegistry observations = ObservationRegistry.create();
  private final Queue<Observation.Context> stopped = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Void> hanging = new CompletableFuture<>();
  private final RespHandler.Builder routes =
      RespHandler.builder()
          .metrics(meters)
          .observations(observations)
          .command("SLOW", 1, request -> Mono.delay(Duration.ofMillis(100)).thenReturn(OK))
          .concurrent("FAIL", 1, request -> Mono.error(new RespException("ERR no")))
          .command("EMPTY", 1, request -> Mono.empty())
          .command("NULL", 1, request -> null)
          .command("HANG", 1, r -> Mono.<RespValue>never().doOnRequest(n -> hanging.complete(null)))
          .immediate("DENY", 1, request -> RespValue.error("ERR no"))
          .immediate("ADD", 2, request -> RespValue.integer(request.integer(1) + 1));

  @BeforeEach
  void recordObservations() {
    observations
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }

              @Override
              public void onStop(Observation.Context context) {
                stopped.add(context);
              }
            });
  }

  private DisposableServer serve() {
    return ends.bind(RdmaServer.create().mode(AUTO).handle(routes.build()));
  }

  private RespClient connect(DisposableServer server, TransportMode mode) {
    return ends.closeLater(
        RespClient.builder(client(server, mode))
            .metrics(meters)
            .observations(observations)
            .build());
  }

  private static void call(RespClient client, String... lines) {
    for (String line : lines) {
      List<String> words = List.of(line.split(" ", -1));
      client
          .call(words.get(0), words.subList(1, words.size()).toArray())
          .onErrorComplete(RespException.class)
          .block(PATIENCE);
    }
  }

  private Map<String, Long> counts(String side) {
    return meters.find("reactor.rdma." + side + ".commands").timers().stream()
        .collect(
            Collectors.toMap(
                timer ->
                    String.join(
                        " ",
                        timer.getId().getTag("command"),
                        timer.getId().getTag("transport"),
                        timer.getId().getTag("outcome")),
                Timer::count));
  }

  private Observation.Context observed(String side, String command) {
    List<Observation.Context> found =
        stopped.stream()
            .filter(context -> context.getName().equals("reactor.rdma." + side + ".command"))
            .filter(context -> command.equals(context.getContextualName()))
            .toList();
    assertThat(found).hasSize(1);
    return found.get(0);
  }

  @Test
  void theServerTimesEachCommandByNameTransportAndOutcome() {
    DisposableServer server = serve();

    call(connect(server, RDMA), "add 1", "ADD 2", "ADD x", "SLOW", "FAIL", "EMPTY", "NULL", "DENY");
    call(connect(server, TCP), "ADD 1", "client id");

    assertThat(counts("server"))
        .containsAllEntriesOf(
            Map.of(
                "add shared_memory success", 2L,
                "add shared_memory error", 1L,
                "slow shared_memory success", 1L,
                "fail shared_memory error", 1L,
                "empty shared_memory error", 1L,
                "null shared_memory error", 1L,
                "deny shared_memory error", 1L,
                "add tcp success", 1L,
                "client|id tcp success", 1L));
    for (String side : List.of("server", "client")) {
      Timer slow = meters.get("reactor.rdma." + side + ".commands").tag("command", "slow").timer();
      assertThat(slow.totalTime(MILLISECONDS)).isBetween(100.0, (double) PATIENCE.toMillis());
    }
  }

  @Test
  void whatAClientMakesUpNeverBecomesATag() {
    RespClient client = connect(serve(), RDMA);

    for (int i = 0; i < 50; i++) {
      call(client, "madeup" + i, "CLIENT madeup" + i);
    }
    call(client, "ADD");

    assertThat(counts("server"))
        .containsEntry("UNKNOWN shared_memory error", 100L)
        .containsEntry("REFUSED shared_memory error", 1L);
    assertThat(counts("client")).containsExactly(Map.entry("UNKNOWN shared_memory error", 101L));
    assertThat(meters.getMeters()).noneMatch(meter -> meter.getId().toString().contains("madeup"));
    assertThat(stopped).noneMatch(c -> c.getAllKeyValues().toString().contains("madeup"));
  }

  @Test
  void aCommandBeforeLoginIsRefusedWhateverItsName() {
    routes.authenticator(Authenticator.password("sesame"));
    var connection = ends.connect(client(serve(), RDMA));

    connection.outbound().sendString(Mono.just("ADD 1\r\nmadeup\r\n")).then().block(PATIENCE);

    eventually(
        () ->
            assertThat(counts("server"))
                .containsExactly(Map.entry("REFUSED shared_memory error", 2L)));
  }

  @Test
  void aClientHasTagsForALimitedNumberOfNames() {
    for (int i = 0; i < 300; i++) {
      routes.immediate("c" + i, 1, request -> OK);
    }
    RespClient client = connect(serve(), RDMA);

    Flux.range(0, 300).flatMap(i -> client.call("c" + i)).blockLast(PATIENCE);

    assertThat(counts("client")).hasSize(257).containsEntry("UNKNOWN shared_memory success", 44L);
  }

  @Test
  void theClientTimesItsErrorsWithAndWithoutAConnection() {
    DisposableServer server = serve();
    call(connect(server, TCP), "ADD 1", "ADD x");
    server.disposeNow();

    assertThatThrownBy(() -> call(connect(server, RDMA), "ADD 1")).hasMessageContaining("refused");

    assertThat(counts("client"))
        .isEqualTo(Map.of("add tcp success", 1L, "add tcp error", 1L, "UNKNOWN none error", 1L));
  }

  @Test
  void aCommandWhoseCallerLeavesIsCancelledAtBothEnds() {
    RespClient client = connect(serve(), RDMA);
    var call = client.call("HANG").subscribe();
    assertThat(hanging).succeedsWithin(PATIENCE);

    call.dispose();
    client.dispose();

    assertThat(counts("client")).containsEntry("UNKNOWN shared_memory cancelled", 1L);
    eventually(
        () -> assertThat(counts("server")).containsEntry("hang shared_memory cancelled", 1L));
  }

  @Test
  void anObservationHasTheTagsAndTheErrorButNoArgument() {
    call(connect(serve(), RDMA), "ADD secret");

    Observation.Context add = observed("server", "add");
    assertThat(add.getAllKeyValues().stream().map(tag -> tag.getKey() + "=" + tag.getValue()))
        .containsExactlyInAnyOrder(
            "command=add",
            "service=none",
            "method=none",
            "transport=shared_memory",
            "outcome=error");
    assertThat(add.getError()).isInstanceOf(RespException.class);
  }

  @Test
  void aCallThatAHandlerMakesIsAChildOfItsCommand() {
    RespClient backend = connect(serve(), TCP);
    routes
        .command("RELAY", 1, r -> Mono.delay(Duration.ofMillis(1)).then(backend.call("PING")))
        .immediate(
            "CURRENT",
            1,
            r ->
                RespValue.bulk(
                    observations.getCurrentObservation().getContext().getContextualName()));
    RespClient client = connect(serve(), RDMA);
    Observation caller = Observation.start("caller", observations);

    client.call("RELAY").contextWrite(context -> context.put(KEY, caller)).block(PATIENCE);

    assertThat(observed("client", "relay").getParentObservation()).isSameAs(caller);
    assertThat(observed("client", "ping").getParentObservation().getContextView())
        .isSameAs(observed("server", "relay"));
    assertThat(client.call("CURRENT").block(PATIENCE).asString()).isEqualTo("current");
  }
}
