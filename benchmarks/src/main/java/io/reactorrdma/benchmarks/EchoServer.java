package io.reactorrdma.benchmarks;

import java.io.IOException;
import reactor.netty.DisposableServer;

/** Echoes on the transport named, having printed its port, until its standard input ends. */
final class EchoServer {
  private EchoServer() {}

  public static void main(String[] arguments) throws IOException {
    DisposableServer server =
        Transport.valueOf(arguments[0]).serve((in, out) -> out.send(in.receive().retain()));
    System.out.println(server.port());
    System.in.readAllBytes();
    server.disposeNow();
  }
}
