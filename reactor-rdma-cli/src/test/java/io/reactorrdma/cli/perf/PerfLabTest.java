package io.reactorrdma.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.reactorrdma.cli.Invocation;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Lab;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Lab
class PerfLabTest {
  private static PerfServer server;

  @BeforeAll
  static void startServer() {
    server =
        new PerfServer(
            new InetSocketAddress(Machine.labAddress(), 0), 64 << 20, System.err::println);
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  private static String client(String options) {
    return "client -h "
        + Machine.labAddress()
        + " -p "
        + server.listener().localAddress().getPort()
        + " "
        + options;
  }

  @ParameterizedTest
  @ValueSource(strings = {"send", "read", "write", "send-invalidate", "atomic", "stream"})
  void everyOperationIsVerifiedOnTheDevice(String op) {
    JsonObject result =
        Invocation.of(
                "perf "
                    + client(
                        "--op "
                            + op
                            + " --count 20 --depth 4 --verify --json --source "
                            + Machine.labAddress()))
            .exitedWith(0)
            .json();
    assertThat(result.get("fabric").getAsString()).isEqualTo("RDMA device rxe0");
    assertThat(result.get("completed").getAsLong()).isEqualTo(20);
  }

  @Test
  void aTimedSweepOfSendsEndsByItself() {
    Invocation run =
        Invocation.of("perf " + client("--sizes 64:128 -D 0.2 --warm-up 0.1 --verify --json"));
    assertThat(run.exitedWith(0).json().getAsJsonArray("results")).hasSize(2);
  }

  @Test
  @Tag("full") // It starts a second JVM, which is slow in the lab.
  void memlockBindsEvenRoot() {
    String[] options = client("--op read --size 1MiB --depth 2 --memlock 1MiB").split(" ", -1);
    try (Child child =
        Child.start(
            ServerProcess.launcher(
                List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
                "perf",
                options))) {
      assertThat(child.awaitExit()).as(child.output()).isEqualTo(1);
      assertThat(child.output()).contains("of 1024 KiB used", "memlock");
    }
  }
}
