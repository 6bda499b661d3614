package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.benchmarks.programs.CatalogueServer.Catalogue;
import io.reactorrdma.benchmarks.programs.CatalogueServer.Shop;
import io.reactorrdma.client.resp.RespClient;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;

/** Calls a {@link CatalogueServer}, one call at a time. Takes the host, port and transport. */
public final class CatalogueClient {
  private CatalogueClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Shop shop =
              dial(arguments[0], Integer.parseInt(arguments[1]), Transport.valueOf(arguments[2]));
          Caller.Call call =
              () -> Caller.check(CatalogueServer.CATALOGUE.equals(shop.catalogue().block()));
          return (endNs, variant) -> Caller.run(endNs, 0, call);
        });
  }

  private static Shop dial(String host, int port, Transport transport) {
    if (transport == Transport.RDMA) {
      return CatalogueServer.SERVICES.client(
          Shop.class, RespClient.builder(Transport.checkedClient(host, port)).build());
    }
    WebClient client =
        WebClient.builder()
            .clientConnector(new ReactorClientHttpConnector(transport.httpClient(host, port)))
            .baseUrl("http://" + host + ":" + port + "/catalogue")
            .build();
    return () -> client.get().retrieve().bodyToMono(Catalogue.class);
  }
}
