package io.reactorrdma.orders;

import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.RespService;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.orders.common.Common;
import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.spring.RespController;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import reactor.core.publisher.Mono;

/** The desk before its upgrade. */
@EnableAutoConfiguration
@Import({Common.class, FirstVersion.Controller.class})
class FirstVersion {
  /** Its method is not idempotent, so no retry hides a call that an upgrade loses. */
  @RespService
  interface Orders {
    record Order(String id, String customer, String item, int count) {}

    Mono<Order> place(String item, int count, String id);
  }

  @RespController
  static class Controller implements Orders {
    private final Stock stock;

    Controller(RespClientProxyFactory factory) {
      stock = factory.createClient(Stock.class, "stock");
    }

    @Override
    @Blocking
    public Mono<Order> place(String item, int count, String id) {
      return Mono.just(new Order(id, stock.reserve(id, item, count), item, count));
    }
  }
}
