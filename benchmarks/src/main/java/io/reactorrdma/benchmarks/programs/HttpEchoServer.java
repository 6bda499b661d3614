package io.reactorrdma.benchmarks.programs;

import io.netty.handler.ssl.SslContext;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** Answers each HTTP request with its body. Takes the host and the transport. */
public final class HttpEchoServer {
  private HttpEchoServer() {}

  public static void main(String[] arguments) throws Exception {
    Transport transport = Transport.valueOf(arguments[1]);
    DisposableServer server = start(transport, arguments[0]);
    System.out.println("Ready " + transport.portOf(server));
    server.onDispose().block();
  }

  static DisposableServer start(Transport transport, String host) throws Exception {
    HttpServer server = transport.httpServer(host);
    if (Tls.IS_ON) {
      SslContext context = Tls.server().build();
      server = server.secure(spec -> spec.sslContext(context));
    }
    return server.handle((in, out) -> out.send(in.receive().aggregate().retain())).bindNow();
  }
}
