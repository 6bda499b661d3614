package io.reactorrdma.benchmarks.programs;

import reactor.netty.DisposableServer;

/** Echoes through Reactor Netty's API. Takes the host and the transport. */
public final class EchoServer {
  private EchoServer() {}

  public static void main(String[] arguments) {
    DisposableServer server =
        Transport.valueOf(arguments[1])
            .serve(arguments[0], (in, out) -> out.send(in.receive().retain()));
    System.out.println("Ready " + server.port());
    server.onDispose().block();
  }
}
