package io.reactorrdma.server;

import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.testing.Machine;
import java.time.Duration;
import reactor.core.publisher.Mono;

/** A server that answers slowly, and runs until SIGTERM. */
final class StoppingProgram {
  private StoppingProgram() {}

  public static void main(String[] arguments) {
    Mono<Long> signal =
        Mono.<Long>create(
                sink -> Runtime.getRuntime().addShutdownHook(new Thread(() -> sink.success(0L))))
            .then(Mono.delay(Duration.ofMillis(500)))
            .cache();
    signal.subscribe();
    StoppingTest.server(arguments[0], () -> System.out.println("Started"), signal)
        .mode(TransportMode.AUTO)
        .bindUntilJavaShutdown(
            Machine.PATIENCE, server -> System.out.println("Port " + server.port()));
  }
}
