package io.reactorrdma.compatibility.boot;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Commands with each attribute of the annotation, and several kinds of parameter and result. */
@RespController
class Shop {
  enum Size {
    SMALL,
    LARGE
  }

  @RespCommand("PRICE")
  Mono<Long> price(String item, Size size) {
    return item.equals("tea")
        ? Mono.just(size == Size.LARGE ? 5L : 3L)
        : Mono.error(new RespException("ERR not for sale"));
  }

  @RespCommand(value = "ORDER PLACE", blocking = true)
  String place(long customer, List<String> items) {
    return String.join(" and ", items) + " for " + customer;
  }

  @RespCommand(value = "SHELVES", concurrent = true)
  Flux<Integer> shelves(int count) {
    return Flux.range(1, count);
  }
}
