package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespServices;
import reactor.core.publisher.Mono;

/** A typed service with JSON, and default settings. */
final class RespQuoting implements Quoting {
  interface Quotes {
    Mono<Quote> quote(Quote draft);
  }

  private final RespServices services = RespServices.create().codec(JsonCodec.create());

  @Override
  public int serve(String host) {
    Quotes desk = draft -> Mono.just(draft.priced());
    RespHandler.Builder routes = RespHandler.builder().include(services.serve(Quotes.class, desk));
    if (Boolean.getBoolean(INTERCEPTED)) {
      routes.interceptor(
          (request, next) -> {
            Caller.check(TENANT.equals(request.header(HEADER)));
            return next;
          });
    }
    return Transport.RDMA.serve(host, routes.build()).port();
  }

  @Override
  public Stub dial(String host, int port) {
    RespClient.Builder client = RespClient.builder(Transport.checkedClient(host, port));
    if (Boolean.getBoolean(INTERCEPTED)) {
      client.interceptor((call, next) -> next.apply(call.header(HEADER, TENANT)));
    }
    return new ReactiveStub(services.client(Quotes.class, client.build())::quote);
  }
}
