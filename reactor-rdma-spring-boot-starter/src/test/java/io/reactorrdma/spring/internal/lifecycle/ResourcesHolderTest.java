package io.reactorrdma.spring.internal.lifecycle;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.Apps;
import io.reactorrdma.testing.Child;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.netty.DisposableServer;

class ResourcesHolderTest {
  /** In a JVM of its own, where no other test has threads or connections. */
  static final class Contexts {
    private Contexts() {}

    private static ConfigurableApplicationContext start() {
      return new Apps().plain(List.of(), "reactor.rdma.server.port=0");
    }

    private static String ping(int port, TransportMode mode) {
      RespClient client =
          RespClient.builder(RdmaClient.create().port(port).mode(mode)).timeout(PATIENCE).build();
      String reply = client.call("PING").block(PATIENCE).asString();
      client.dispose();
      return reply;
    }

    private static List<String> threads() {
      return Thread.getAllStackTraces().keySet().stream()
          .map(Thread::getName)
          .filter(name -> name.startsWith("reactor-rdma"))
          .toList();
    }

    public static void main(String[] arguments) {
      ConfigurableApplicationContext first = start();
      ConfigurableApplicationContext second = start();
      first.close();
      System.out.println(
          "the other context: " + ping(Apps.port(second, "rdma.server"), TransportMode.RDMA));
      second.close();
      System.out.println("after the last: " + threads());

      for (TransportMode mode : Stream.of(arguments).map(TransportMode::valueOf).toList()) {
        ConfigurableApplicationContext last = start();
        DisposableServer foreign =
            RdmaServer.create()
                .port(0)
                .mode(mode)
                .handle(RespHandler.builder().build())
                .bindNow(PATIENCE);
        last.close();
        System.out.println("other code's server: " + ping(foreign.port(), mode));
        foreign.disposeNow(PATIENCE);
      }

      try {
        new Apps()
            .plain(
                List.of(),
                "reactor.rdma.server.port=0",
                "reactor.rdma.server.max-reply-elements=0");
      } catch (RuntimeException expected) {
        System.out.println("after a failed start: " + threads());
      }
    }
  }

  @Test
  void theLastContextToCloseEndsTheThreads() {
    try (Child program = Child.java(List.of(), Contexts.class)) {
      assertThat(program.awaitSuccess().lines())
          .containsSubsequence(
              "the other context: PONG", "after the last: []", "after a failed start: []");
    }
  }

  /** Each close waits its 3 s for the other code's server. */
  @Tag("full")
  @Test
  void theLastContextToCloseEndsTheThreadsUnlessOtherCodeStillUsesThem() {
    try (Child program = Child.java(List.of(), Contexts.class, "RDMA", "TCP")) {
      assertThat(program.awaitSuccess(PATIENCE.multipliedBy(2)).lines())
          .containsSubsequence(
              "the other context: PONG",
              "after the last: []",
              "other code's server: PONG",
              "other code's server: PONG",
              "after a failed start: []");
    }
  }
}
