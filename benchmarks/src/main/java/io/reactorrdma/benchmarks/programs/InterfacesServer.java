package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import io.rsocket.transport.netty.server.TcpServerTransport;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.WebsocketServerSpec;
import reactor.netty.tcp.TcpServer;

/**
 * Echoes through WebFlux, a WebSocket and RSocket, and serves the cache. Takes the host and the
 * transport, and prints the ports of HTTP, RSocket, RESP and {@link Messages}.
 */
public final class InterfacesServer {
  /** The longest message, which WebFlux gathers by default. */
  static final int LONGEST = 256 * 1024;

  private InterfacesServer() {}

  public static void main(String[] arguments) {
    String host = arguments[0];
    Transport transport = Transport.valueOf(arguments[1]);
    var webFlux =
        new ReactorHttpHandlerAdapter(
            RouterFunctions.toHttpHandler(
                RouterFunctions.route().POST("/", InterfacesServer::echo).build()));
    WebsocketServerSpec frames =
        WebsocketServerSpec.builder().maxFramePayloadLength(LONGEST).build();
    DisposableServer http =
        transport
            .httpServer(host)
            .route(
                routes ->
                    routes
                        .post("/", webFlux)
                        .ws("/ws", (in, out) -> out.send(in.receive().retain()), frames))
            .bindNow();
    int rsocket =
        RSocketServer.create(SocketAcceptor.forRequestResponse(Mono::just))
            .bindNow(
                TcpServerTransport.create(TcpServer.create().runOn(transport.loops()).host(host)))
            .address()
            .getPort();
    RespHandler cache = RespHandler.builder().include(Cache.create(64L << 20)).build();
    int resp = transport.serve(host, cache).port();
    System.out.println(
        "Ready "
            + http.port()
            + ","
            + rsocket
            + ","
            + resp
            + ","
            + Messages.serve(transport, host));
    http.onDispose().block();
  }

  private static Mono<ServerResponse> echo(ServerRequest request) {
    return request.bodyToMono(byte[].class).flatMap(ServerResponse.ok()::bodyValue);
  }
}
