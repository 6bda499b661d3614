package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.RespServices;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Listens on every card, and prints its ports. Takes {@code stream} for a {@link StreamServer}, or
 * {@code calls} for a {@link GrpcServer} and a typed service.
 */
public final class RailsServer {
  private static final String EVERY_CARD = "0.0.0.0";

  interface Uploads {
    /** Returns how many bytes came. */
    Mono<Long> upload(Flux<byte[]> parts);
  }

  private RailsServer() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println("Ready " + (arguments[0].equals("stream") ? serveStreams() : serveCalls()));
    Thread.currentThread().join();
  }

  private static String serveStreams() {
    return "" + StreamServer.serve(Transport.RDMA, EVERY_CARD).port();
  }

  private static String serveCalls() throws Exception {
    Uploads counter = parts -> parts.reduce(0L, (sum, part) -> sum + part.length);
    RespHandler handler =
        RespHandler.builder().include(RespServices.create().serve(Uploads.class, counter)).build();
    return GrpcServer.start(Transport.RDMA, EVERY_CARD).getPort()
        + ","
        + Transport.RDMA.serve(EVERY_CARD, handler).port();
  }
}
