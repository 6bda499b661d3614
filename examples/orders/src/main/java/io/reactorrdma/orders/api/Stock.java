package io.reactorrdma.orders.api;

import io.reactorrdma.api.Idempotent;
import io.reactorrdma.api.RespService;
import reactor.core.publisher.Flux;

@RespService
public interface Stock {
  record Lot(String item, int count) {}

  /** Sets items aside, once for each order, and returns whom for. The caller's thread waits. */
  @Idempotent
  String reserve(String order, String item, int count) throws SoldOutException;

  /** A conversation: answers each delivery with how much of its item there now is. */
  Flux<Lot> restock(Flux<Lot> deliveries);

  /** Streams each change of the stock. */
  Flux<Lot> watch();
}
