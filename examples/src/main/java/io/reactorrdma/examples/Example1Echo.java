package io.reactorrdma.examples;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** A connection is a stream of bytes each way, as it is in Reactor Netty. */
public final class Example1Echo {
  private Example1Echo() {}

  public static void main(String[] arguments) {
    // The default host is loopback, which means shared memory. A card's address means real RDMA.
    DisposableServer server =
        RdmaServer.create().port(0).handle((in, out) -> out.send(in.receive().retain())).bindNow();

    Connection connection = RdmaClient.create().port(server.port()).connectNow();
    connection.outbound().sendString(Mono.just("Hello, RDMA\n")).then().block();

    // A stream keeps no message boundaries, so gather pieces until the line is whole.
    String echo =
        connection
            .inbound()
            .receive()
            .asString()
            .scan(String::concat)
            .filter(text -> text.endsWith("\n"))
            .blockFirst();
    System.out.print("Echoed: " + echo);

    connection.disposeNow();
    server.disposeNow();
  }
}
