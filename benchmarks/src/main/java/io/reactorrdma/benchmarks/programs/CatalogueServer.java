package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.api.RespService;
import io.reactorrdma.benchmarks.programs.Quoting.Quote;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespServices;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;

/**
 * Writes 200 KB of JSON for each call: as a typed service on our transport, and else with WebFlux.
 * Takes the host and the transport.
 */
public final class CatalogueServer {
  record Catalogue(List<Quote> quotes) {}

  @RespService
  interface Shop {
    Mono<Catalogue> catalogue();
  }

  static final RespServices SERVICES = RespServices.create().codec(JsonCodec.create());

  /** Each quote is 85 bytes of JSON. */
  static final Catalogue CATALOGUE = catalogue(2_353);

  private CatalogueServer() {}

  public static void main(String[] arguments) throws InterruptedException {
    Transport transport = Transport.valueOf(arguments[1]);
    DisposableServer server =
        transport == Transport.RDMA ? typed(arguments[0]) : webFlux(transport, arguments[0]);
    System.out.println("Ready " + server.port());
    Thread.currentThread().join();
  }

  private static Catalogue catalogue(int count) {
    Random random = new Random(count);
    return new Catalogue(
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    new Quote(
                        new UUID(random.nextLong(), random.nextLong()),
                        "green tea, %d g".formatted(100 + i % 900),
                        1000 + i))
            .toList());
  }

  private static DisposableServer typed(String host) {
    Shop shop = () -> Mono.just(CATALOGUE);
    return Transport.RDMA.serve(
        host, RespHandler.builder().include(SERVICES.serve(Shop.class, shop)).build());
  }

  private static DisposableServer webFlux(Transport transport, String host) {
    var routes =
        RouterFunctions.route()
            .GET(
                "/catalogue",
                request ->
                    ServerResponse.ok()
                        .contentType(MediaType.APPLICATION_JSON)
                        .bodyValue(CATALOGUE))
            .build();
    return transport
        .httpServer(host)
        .handle(new ReactorHttpHandlerAdapter(RouterFunctions.toHttpHandler(routes)))
        .bindNow();
  }
}
