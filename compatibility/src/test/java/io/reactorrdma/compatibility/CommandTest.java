package io.reactorrdma.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.netty.tcp.TcpClient;

/** The {@code reactor-rdma} commands of a release and of today's build work with each other. */
class CommandTest {
  @TempDir Path shm;

  @ParameterizedTest
  @MethodSource("io.reactorrdma.compatibility.Direction#all")
  void serveAndCliTakeTheirPasswordFromTheEnvironment(Direction direction) {
    ProcessBuilder serve = command(direction.server(), "serve --port 0");
    serve.environment().put("REACTOR_RDMA_PASSWORD", "example");
    try (Child server = Child.start(serve)) {
      String echo = "cli -p " + Survey.port(server.awaitLine("Ready")) + " ECHO hello";
      ProcessBuilder withPassword = command(direction.client(), echo);
      withPassword.environment().put("REACTOR_RDMA_PASSWORD", "example");

      try (Child known = Child.start(withPassword);
          Child stranger = Child.start(command(direction.client(), echo))) {
        assertThat(known.awaitSuccess()).contains("hello");
        assertThat(stranger.awaitExit()).isEqualTo(1);
        assertThat(stranger.output()).contains("NOAUTH");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("io.reactorrdma.compatibility.Direction#all")
  void serviceCallsWorkWithEitherServer(Direction direction) {
    try (Child server = Child.start(command(direction.server(), "serve --port 0"))) {
      int port = Survey.port(server.awaitLine("Ready"));
      RespClient client =
          RespClient.builder(TcpClient.create().host("127.0.0.1").port(port)).build();
      try {
        assertThat(client.request("MSET", "a", "1", "b", "2").block(Machine.PATIENCE))
            .isEqualTo(RespValue.ok());
        assertThat(client.stream("MGET", "b", "a").collectList().block(Machine.PATIENCE))
            .containsExactly(RespValue.bulk("2"), RespValue.bulk("1"));
      } finally {
        client.dispose();
      }
    }
  }

  /** One operation of each kind: on remote memory, on messages and on a channel. */
  @ParameterizedTest
  @MethodSource("io.reactorrdma.compatibility.Direction#all")
  void perfMeasuresAcrossVersions(Direction direction) {
    try (Child server = Child.start(command(direction.server(), "perf server --port 0"))) {
      int port = Survey.port(server.awaitLine("Ready"));
      for (String operation : List.of("read", "send-invalidate", "stream")) {
        String client =
            "perf client --json --verify --count 20 --size 200k -p " + port + " --op " + operation;
        JsonObject report = Survey.json(command(direction.client(), client));

        assertThat(report.get("ok").getAsBoolean()).as(report.toString()).isTrue();
        assertThat(report.get("completed").getAsInt()).isEqualTo(20);
      }
    }
  }

  private ProcessBuilder command(Build build, String arguments) {
    return build.command(List.of(Build.shmIn(shm)), arguments);
  }
}
