package io.reactorrdma.benchmarks.programs;

import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * Opens connections to an {@link EchoServer}, 32 at a time, and has a byte echoed on each. Takes
 * the host, the port and the transport. A variant is how many to add, or {@code close}.
 */
public final class ConnectClient {
  private static final int AT_ONCE = 32;

  private ConnectClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Mono<Connection> connector =
              Transport.valueOf(arguments[2])
                  .connector(arguments[0], Integer.parseInt(arguments[1]));
          List<Connection> open = new ArrayList<>();
          return (endNs, variant) -> {
            Tally tally = new Tally();
            if (variant.equals("close")) {
              tally.operations = open.size();
              open.forEach(Connection::dispose);
              Flux.fromIterable(open).flatMap(Connection::onDispose).blockLast();
              open.clear();
            } else {
              tally.operations = Integer.parseInt(variant);
              Flux.range(0, (int) tally.operations)
                  .flatMap(i -> connector.flatMap(ConnectClient::greet), AT_ONCE)
                  .doOnNext(open::add)
                  .blockLast();
            }
            return tally;
          };
        });
  }

  private static Mono<Connection> greet(Connection connection) {
    // The inbound stays subscribed, since to cancel it would close the connection.
    Mono<Void> echo =
        Mono.create(
            sink -> connection.inbound().receive().subscribe(bytes -> sink.success(), sink::error));
    return connection
        .outbound()
        .sendByteArray(Mono.just(new byte[1]))
        .then()
        .then(echo)
        .thenReturn(connection);
  }
}
