package io.reactorrdma.orders.shop;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.orders.api.Orders;
import io.reactorrdma.orders.api.Orders.Order;
import io.reactorrdma.orders.api.Orders.Receipt;
import io.reactorrdma.orders.api.SoldOutException;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.orders.api.Stock.Lot;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns HTTP requests into typed calls, each of which carries its request's token. */
@RestController
class ShopController {
  private final Orders orders;
  private final Stock stock;

  ShopController(Orders orders, Stock stock) {
    this.orders = orders;
    this.stock = stock;
  }

  @PutMapping("/orders/{id}")
  Mono<Order> place(
      @PathVariable String id, @RequestBody Lot lot, @RequestParam @Nullable String note) {
    return orders
        .place(id, lot.item(), lot.count(), note)
        .contextWrite(Deadline.after(Duration.ofMinutes(1))::addTo);
  }

  @PutMapping("/orders/{id}/file")
  Mono<Receipt> attach(@PathVariable String id, @RequestBody Flux<ByteBuf> file) {
    return orders.attach(id, file);
  }

  @PostMapping("/stock")
  Flux<Lot> restock(@RequestBody Flux<Lot> deliveries) {
    return stock.restock(deliveries);
  }

  @GetMapping(path = "/stock", produces = "text/event-stream")
  Flux<Lot> watch() {
    return stock.watch();
  }

  @ExceptionHandler
  ProblemDetail soldOut(SoldOutException error) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "Only " + error.left() + " left");
  }

  @ExceptionHandler(CallNotSentException.class)
  ProblemDetail notSent() {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, "Nothing was done");
  }

  @ExceptionHandler
  ProblemDetail failed(RespException error) {
    return ProblemDetail.forStatus(
        switch (error.code()) {
          case "FORBIDDEN" -> HttpStatus.FORBIDDEN;
          case "BAD_REQUEST" -> HttpStatus.BAD_REQUEST;
          default -> HttpStatus.BAD_GATEWAY;
        });
  }
}
