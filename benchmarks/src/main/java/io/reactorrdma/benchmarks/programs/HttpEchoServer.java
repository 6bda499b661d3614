package io.reactorrdma.benchmarks.programs;

import reactor.netty.DisposableServer;

/** Answers each HTTP request with its body. Takes the host and the transport. */
public final class HttpEchoServer {
  private HttpEchoServer() {}

  public static void main(String[] arguments) {
    Transport transport = Transport.valueOf(arguments[1]);
    DisposableServer server =
        transport
            .httpServer(arguments[0])
            .handle((in, out) -> out.send(in.receive().aggregate().retain()))
            .bindNow();
    System.out.println("Ready " + transport.portOf(server));
    server.onDispose().block();
  }
}
