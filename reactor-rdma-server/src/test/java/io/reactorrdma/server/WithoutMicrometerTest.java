package io.reactorrdma.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Child;
import java.io.File;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

class WithoutMicrometerTest {
  @Test
  void serverClientPoolMoveAndFallbackRunWithoutIt() {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !new File(entry).getName().startsWith("micrometer-"))
            .collect(Collectors.joining(File.pathSeparator));

    try (Child child = Child.java(List.of("-cp", classPath), Program.class)) {
      assertThat(child.awaitSuccess())
          .contains("Micrometer is absent", "hello over SHARED_MEMORY", "hello over TCP")
          .doesNotContain("NoClassDefFoundError");
    }
  }

  static final class Program {
    private Program() {}

    public static void main(String[] arguments) {
      if (Program.class.getResource("/io/micrometer/core/instrument/MeterRegistry.class") == null
          && Program.class.getResource("/io/micrometer/observation/Observation.class") == null) {
        System.out.println("Micrometer is absent");
      }
      RespHandler handler = RespHandler.builder().include(Cache.create()).build();
      for (TransportMode mode : List.of(TransportMode.AUTO, TransportMode.TCP)) {
        DisposableServer server = RdmaServer.create().mode(mode).handle(handler).bindNow();
        RdmaClient transport =
            RdmaClient.create(ConnectionProvider.create("pool", 2))
                .port(server.port())
                .mode(TransportMode.AUTO)
                .fallbackAfter(PATIENCE);
        RespClient client = RespClient.builder(transport).build();
        client.call("madeup").onErrorComplete().block(PATIENCE);
        while (mode == TransportMode.AUTO
            && client.transport().orElseThrow() == TransportKind.TCP) {
          client.call("PING").block(PATIENCE);
        }
        String value = client.set("key", "hello").then(client.get("key")).block(PATIENCE);
        System.out.println(value + " over " + client.transport().orElseThrow());
        server.disposeNow(PATIENCE);
        client.dispose();
      }
    }
  }
}
