package io.reactorrdma.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs each benchmark for a moment. The figures are far too short to mean anything. */
class SmokeTest {
  @TempDir Path out;

  @Test
  void theRoundTripReportsBothTransportsTheirRatioAndAChart() throws Exception {
    assertThat(run("round-trip", ""))
        .containsPattern("reactor-rdma, shared memory\n +rate +\\d")
        .containsPattern("Reactor Netty \\(epoll\\), TCP loopback\n +rate +\\d")
        .containsPattern("p99.9 +\\d.* us")
        .containsPattern("server CPU +\\d")
        .containsPattern(
            "\\| `round-trip` .* times lower .* at least 8: (met|MISSED) \\| [\\d,.]+ beside \\d");
    var chart =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(out.resolve("round-trip.svg").toFile());
    assertThat(chart.getElementsByTagName("polyline").getLength()).isGreaterThanOrEqualTo(2);
  }

  @Tag("full")
  @Test
  void serversCanBeStartedThroughARemoteShell() throws IOException {
    assertThat(run("streaming", "bash -c")).containsPattern("TCP, 64 KiB\n.*\n +bandwidth +\\d");
  }

  @Tag("full")
  @Test
  void largeMessagesAreComparedWithTcpAndWithMemcpy() throws IOException {
    assertThat(run("large", ""))
        .containsPattern("1 MiB messages .*TCP loopback.* at least 5: (met|MISSED) ")
        .containsPattern("1 MiB messages .*memcpy.* at least 0.7: (met|MISSED) ");
  }

  @Tag("full")
  @Test
  void theSizesAreChartedBesideBothSockets() throws IOException {
    assertThat(run("sizes", "")).contains("Streaming 1 KiB", "Streaming 16 MiB");
    assertThat(Files.readString(out.resolve("sizes.svg")))
        .contains("16 MiB", "TCP loopback", "Unix socket");
  }

  @Tag("full")
  @Test
  void theCacheIsComparedWithValkeyInMemoryWaitAndEviction() throws IOException {
    assertThat(run("cache-fill", ""))
        .containsPattern("\\| 20,000 keys.* resident memory, B/key .* at most 1.5: (met|MISSED) ")
        .containsPattern("longest wait, ms .* at most 2: (met|MISSED) ");
    assertThat(run("cache-evict", "")).containsPattern("evicting.* at least 1: (met|MISSED) ");
  }

  @Tag("full")
  @ParameterizedTest
  @CsvSource({
    "channel, Aeron IPC",
    "grpc, gRPC streaming",
    "service, 64 in flight",
    "service-calls, started on the loop",
    "service-upload, An upload of 200 MiB",
    "service-json, A JSON result",
    "blocking-get, Jedis and valkey-server",
    "interfaces, Endpoints",
    "command-line, SETs from a file",
    "flight, Flight DoGet",
    "connect, The last 1",
    "connect-auto, to a known peer",
    "moved, after a move",
    "overhead, ns/op more",
    "hand-off, threads that sleep",
    "copies, from the heap",
    "latency, 'at 100,000/s'",
    "connections, '10 of 1,000 active'",
    "idle, server load",
    "crowded, on one core",
    "client, SET at depth 64",
    "valkey-tcp, valkey-server",
    "codec, decodeGet",
    "poller, roundTrip"
  })
  void theOthersRun(String name, String expected) throws IOException {
    assertThat(run(name, "")).contains(expected);
  }

  @Tag("full")
  @Test
  void eachConditionOfAnApplicationHasItsRateItsTailAndItsFloor() throws IOException {
    String output = run("applications", "");
    for (String library : List.of("HTTP/1.1", "gRPC")) {
      for (String condition :
          List.of("first", "one caller", "1 ms", "busy", "16", "1 MiB", "1,000", "TLS", "burst")) {
        String row = "\\| " + library + ", [^|]*" + condition + "[^|]*";
        assertThat(output)
            .containsPattern(row + "\\| (rate|p50).*shared memory.*(met|MISSED) ")
            .containsPattern(row + "\\| p99.*at least 1: (met|MISSED) ")
            .containsPattern(row + "the floor .*no transport");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2, 3, 1, 2, 2",
    "2, 1.6, 1, 2, 1.36",
    "2, 1.6, 1.7, 2, 2",
    "2, 1.6, 1, 1, 1",
    "1, 0.8, 0.5, 2, 1"
  })
  void aTargetIsLoweredOnlyByATrueFloorOrOnOneCoreAndNeverBelowTheSocket(
      double aim, double floor, double ours, int cores, double target) {
    assertThat(ConditionsBenchmark.target(aim, floor, ours, cores)).isEqualTo(target);
  }

  @Test
  void theScriptListsTheBenchmarksThatExist() {
    try (Child script = script("--list")) {
      assertThat(script.awaitSuccess().lines().map(line -> line.split(" ", -1)[0]))
          .containsExactlyElementsOf(Benchmark.ALL.stream().map(Benchmark::name).toList());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "nothing, There are: round-trip",
    "round-trip five, whole numbers",
    "round-trip 0, at least 1",
    "--via ssh, needs --server",
    "--server, needs a value"
  })
  void theScriptRefusesWrongUsageBeforeBuilding(String arguments, String advice) {
    try (Child script = script(arguments)) {
      assertThat(script.awaitExit()).isEqualTo(2);
      assertThat(script.output()).contains(advice);
    }
  }

  private static Child script(String arguments) {
    return Child.start(
        (Machine.projectRoot().resolve("benchmarks/run") + " " + arguments).split(" ", -1));
  }

  private String run(String name, String via) throws IOException {
    String root = Machine.projectRoot().toString();
    String output;
    ProcessBuilder command =
        new ProcessBuilder(
            Child.javaCommand(
                List.of(), Main.class, root, "" + out, "127.0.0.1", via, name, "2", "40", "50"));
    command.environment().put("CACHE_KEYS", "20000");
    try (Child harness = Child.start(command)) {
      output = harness.awaitSuccess(Duration.ofMinutes(5));
    }
    JsonObject json =
        JsonParser.parseString(Files.readString(out.resolve(name + ".json"))).getAsJsonObject();
    assertThat(json.getAsJsonArray("contenders")).isNotEmpty();
    for (JsonElement contender : json.getAsJsonArray("contenders")) {
      assertThat(contender.getAsJsonObject().getAsJsonArray("rounds"))
          .hasSize(roundsOf(contender.toString()));
    }
    return output;
  }

  private static int roundsOf(String contender) {
    if (contender.contains("(a JVM's first")) {
      return 1;
    } else if (contender.contains("(a burst")) {
      return 3;
    }
    return contender.contains("(beside a busy thread") ? 6 : 2;
  }
}
