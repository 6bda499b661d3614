package io.reactorrdma.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RegionSpec;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class PerfTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private static PerfServer server;

  @BeforeAll
  static void startServer() {
    server = new PerfServer(ANY_PORT, 64 << 20, System.err::println);
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  private static Invocation perf(String options) {
    return perf(server.listener().localAddress().getPort(), options);
  }

  private static Invocation perf(int port, String options) {
    return Invocation.of("perf client -h 127.0.0.1 -p " + port + " " + options);
  }

  @ParameterizedTest
  @ValueSource(strings = {"send", "read", "write", "send-invalidate", "atomic", "stream"})
  void everyOperationIsCountedVerifiedAndTimed(String op) {
    JsonObject result =
        perf("--op " + op + " --count 300 --connections 2 --verify --json").exitedWith(0).json();
    assertThat(result.get("provider").getAsString()).isEqualTo("shm");
    assertThat(result.get("completed").getAsLong()).isEqualTo(600);
    assertThat(result.get("mismatches").getAsLong()).isZero();
    assertThat(result.get("bytesPerSecond").getAsDouble()).isPositive();
    assertThat(result.getAsJsonObject("setupMicros").keySet())
        .isEqualTo(op.equals("stream") ? Set.of("connect") : Set.of("address", "route", "connect"));
    for (String kind : List.of("submit", "completion")) {
      assertThat(
              result
                  .getAsJsonObject("latencyMicros")
                  .getAsJsonObject(kind)
                  .get("p99")
                  .getAsDouble())
          .isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--op write --size 1001 --align 4KiB --offset 3 --verify --pattern counter",
        "--op read --size 1 --depth 1 --verify --pattern 0x00",
        "--op send --size 1MiB --depth 2 --verify --pattern 0xdeadbeef",
        "--op send-invalidate --depth 256",
        "--op send-invalidate --depth 1 --verify",
        "--op atomic --offset 16 --verify",
        "--op write --source 127.0.0.1 --wait 2min",
        "--op stream --size 1MiB --depth 3 --verify --source 127.0.0.1",
        "--op stream --size 1 --depth 256"
      })
  void theOptionsShapeTheLoadAndTheFiguresNameTheirProvider(String options) {
    assertThat(perf(options + " --count 20").exitedWith(0).out())
        .contains("20 of 20", "op/s over shared memory", "MiB/s over shared memory", "p99.9");
  }

  @ParameterizedTest
  @CsvSource({
    "--op jump, 2, send-invalidate",
    "--size 0, 2, --size must",
    "--depth 257, 2, --depth must",
    "--count 0, 2, --count must",
    "--connections 0, 2, --connections must",
    "--align 3, 2, power of two",
    "--size 256MiB, 2, lower --size",
    "--op atomic --offset 4, 2, multiple of 8",
    "--op stream --huge, 2, owns its memory",
    "--pattern plaid, 2, --pattern must",
    "--wait soon, 2, 2min",
    "--huge --odp, 2, Choose one",
    "--odp, 1, on-demand paging",
    "--memlock 8MiB, 1, pins nothing",
    "--op read --size 5MiB, 1, --maxmemory",
    "-D 1 -n 1, 2, Choose one",
    "-D 0, 2, --duration must",
    "-a -s 1, 2, Choose one",
    "--sizes 9:1, 2, 64:1MiB",
    "--count -1, 2, --count must"
  })
  void whatCannotBeDoneIsRefusedWithItsCause(String options, int status, String cause) {
    assertThat(perf(options).exitedWith(status).err()).contains(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"send", "read", "write", "send-invalidate", "atomic", "stream"})
  void aWarmUpIsNotCountedAndADurationEndsTheRun(String op) {
    String common = "--op " + op + " --warm-up 200ms --verify --json ";
    JsonObject counted = perf(common + "-n 50 --connections 2").exitedWith(0).json();
    assertThat(counted.get("completed").getAsLong()).isEqualTo(100);
    assertThat(counted.get("warmUpOperations").getAsLong()).isPositive();

    JsonObject timed = perf(common + "-D 0.2").exitedWith(0).json();
    assertThat(timed.get("completed").getAsLong()).isPositive();
    assertThat(timed.get("seconds").getAsDouble()).isGreaterThanOrEqualTo(0.2);
  }

  @Test
  void aSweepIsOneTable() {
    List<String> lines =
        perf("--op write --sizes 64:300 -n 10").exitedWith(0).out().lines().toList();
    assertThat(lines.get(0)).startsWith("write over shared memory");
    assertThat(lines.get(1)).contains("bytes", "MiB/s", "p99");
    assertThat(lines.subList(2, lines.size()))
        .map(line -> List.of(line.strip().split(" +", -1)).subList(0, 2))
        .containsExactly(
            List.of("64", "10"), List.of("128", "10"), List.of("256", "10"), List.of("300", "10"));

    assertThat(perf("-a -n 2 --depth 1 --json").exitedWith(0).json().getAsJsonArray("results"))
        .hasSize(23);
    JsonObject cut = perf("--op read --sizes 2MiB:8MiB -n 1 --json").exitedWith(1).json();
    assertThat(cut.get("error").getAsString()).contains("--maxmemory");
    assertThat(cut.getAsJsonArray("results")).isNotEmpty();
  }

  @Test
  void hugePagesAreRefusedWhenTooFewAreReserved() {
    assertThat(perf("--huge --size 16MiB").exitedWith(1).err()).contains("vm.nr_hugepages");
  }

  @Test
  void anAbsentServerIsAFailureInJsonToo() {
    JsonObject result = perf(Machine.freePort(), "--json --wait 300ms").exitedWith(1).json();
    assertThat(result.get("ok").getAsBoolean()).isFalse();
    assertThat(result.get("error").getAsString()).contains("127.0.0.1");
  }

  @Test
  void aClientCanWaitForItsServer() {
    int port = Machine.freePort();
    Mono<PerfServer> late =
        Mono.delay(Duration.ofMillis(500), Schedulers.boundedElastic())
            .map(
                tick ->
                    new PerfServer(
                        new InetSocketAddress(ANY_PORT.getAddress(), port),
                        1 << 24,
                        System.err::println));
    CompletableFuture<PerfServer> started = late.toFuture();
    try {
      assertThat(perf(port, "--count 5 --wait 1min").exitedWith(0).out()).contains("5 of 5");
    } finally {
      started.join().close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"read", "atomic"})
  void bytesThatDifferFailTheRun(String op) {
    Invocation run = against("--op " + op, region -> region.putLong(0, 7).descriptor());
    assertThat(run.err()).contains("data differs");
    assertThat(run.json().get("mismatches").getAsLong()).isEqualTo(5);
  }

  @Test
  void anOperationThatFailsFailsTheRun() {
    Invocation run =
        against(
            "--op write",
            region ->
                RemoteRegion.of(
                    region.descriptor().address(),
                    region.size(),
                    region.descriptor().key(),
                    Access.REMOTE_READ,
                    Access.REMOTE_WRITE));
    assertThat(run.json().get("completed").getAsLong()).isZero();
    assertThat(run.err()).contains("write of 4096 bytes");
  }

  /** Runs against a server whose region cannot be written, and holds none of the pattern. */
  private static Invocation against(String options, Function<MemoryRegion, RemoteRegion> describe) {
    RdmaListener listener = RdmaEndpoints.create().listen(ANY_PORT).block(Machine.PATIENCE);
    CompletableFuture<RdmaEndpoint> accepted =
        listener
            .requests()
            .next()
            .flatMap(ConnectRequest::prepare)
            .flatMap(
                endpoint ->
                    endpoint
                        .register(1 << 16, Access.REMOTE_READ, Access.REMOTE_ATOMIC)
                        .flatMap(region -> endpoint.accept(describe.apply(region).toBytes())))
            .toFuture();
    try {
      return perf(listener.localAddress().getPort(), options + " --count 5 --verify --json")
          .exitedWith(1);
    } finally {
      // A bad request may end the connection before its accept has completed.
      Mono.fromFuture(accepted)
          .onErrorComplete(RdmaException.class)
          .flatMap(RdmaEndpoint::close)
          .block(Machine.PATIENCE);
    }
  }

  @Test
  void theServerCountsSendsThatArriveWrong() {
    RdmaEndpoint endpoint =
        connect(
            new PerfPlan(
                PerfOp.SEND, RegionSpec.Backing.PINNED, true, 64, 1, 1, 0, PerfPattern.RANDOM));
    MemoryRegion region = endpoint.register(128, Access.LOCAL_WRITE).block(Machine.PATIENCE);
    region.put(0, PerfPattern.RANDOM.fill(0, new byte[64]));
    endpoint
        .executeAll(
            Flux.just(WorkRequest.send(region, 0, 64))
                .repeat(1)
                .concatWithValues(WorkRequest.sendWithImmediate(region, 0, 1, 0)))
        .block(Machine.PATIENCE);
    Completion verdict =
        endpoint.execute(WorkRequest.receive(region, 64, 64)).block(Machine.PATIENCE);
    endpoint.close().block(Machine.PATIENCE);
    assertThat(verdict.immediate()).hasValue(1);
  }

  @Test
  void theServerOutlivesAClientThatLeavesEarly() {
    connect(
            new PerfPlan(
                PerfOp.SEND_INVALIDATE,
                RegionSpec.Backing.PINNED,
                true,
                64,
                4,
                1,
                0,
                PerfPattern.RANDOM))
        .close()
        .block(Machine.PATIENCE);
    assertThat(perf("--count 5").exitedWith(0).out()).contains("5 of 5");
  }

  private static RdmaEndpoint connect(PerfPlan plan) {
    return RdmaEndpoints.create()
        .resolve(server.listener().localAddress())
        .flatMap(endpoint -> endpoint.connect(plan.toBytes()))
        .block(Machine.PATIENCE);
  }

  @Test
  void theServerCommandSaysWhereItListens() {
    try (ServerProcess process =
        ServerProcess.serve(ServerProcess.launcher(List.of(), "perf", "server"))) {
      assertThat(process.child().output())
          .contains("Ready on 127.0.0.1:" + process.port() + " (shm)");
      assertThat(perf(process.port(), "--count 50 --verify").exitedWith(0).out())
          .contains("50 of 50");
    }
  }
}
