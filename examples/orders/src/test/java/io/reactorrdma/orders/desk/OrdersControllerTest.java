package io.reactorrdma.orders.desk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.orders.api.Orders;
import io.reactorrdma.orders.api.Orders.Order;
import io.reactorrdma.orders.api.SoldOutException;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.orders.common.Tokens;
import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.spring.test.RespControllerTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.bean.override.convention.TestBean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The desk alone, with no port and no other service. */
@RespControllerTest(
    controllers = OrdersController.class,
    properties = "orders.key=" + OrdersControllerTest.KEY)
class OrdersControllerTest {
  static final String KEY = "a key that only this test ever uses";
  private static final String ID = "1";

  @TestBean Stock stock;
  @Autowired RespClientProxyFactory factory;

  static Stock stock() {
    return new Stock() {
      @Override
      public String reserve(String order, String item, int count) {
        if (count > 2) {
          throw new SoldOutException(item, 2);
        }
        return "ann";
      }

      @Override
      public Flux<Lot> restock(Flux<Lot> deliveries) {
        return deliveries;
      }

      @Override
      public Flux<Lot> watch() {
        return Flux.empty();
      }
    };
  }

  private Mono<Order> place(int count) {
    return factory.createClient(Orders.class).place(ID, "tea", count, null);
  }

  private static Order asAnn(Mono<Order> call) {
    String header = "Bearer " + new Tokens(KEY).issue("ann", "buy");
    return call.contextWrite(ServiceCall.with(c -> c.header("authorization", header))).block();
  }

  @Test
  void itPlacesAnOrderOrSaysWhatIsLeft() {
    assertThat(asAnn(place(2))).isEqualTo(new Order(ID, "ann", "tea", 2, null));
    assertThatExceptionOfType(SoldOutException.class)
        .isThrownBy(() -> asAnn(place(3)))
        .matches(error -> error.left() == 2);
  }

  @Test
  void itRefusesACallWithNoToken() {
    assertThatThrownBy(() -> place(1).block()).hasMessageStartingWith("UNAUTHORIZED");
  }

  @Test
  void nothingListens(@Autowired ApplicationContext context) {
    assertThat(context.getEnvironment().containsProperty("local.rdma.server.port")).isFalse();
  }
}
