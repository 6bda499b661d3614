package io.reactorrdma.orders.api;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.api.Idempotent;
import io.reactorrdma.api.RespService;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The second version. The first had no note, and the id as its last parameter. */
@RespService
public interface Orders {
  record Order(String id, String customer, String item, int count, @Nullable String note) {}

  record Receipt(long bytes, long crc) {}

  /** The caller chooses the id, so a call that is sent twice still makes one order. */
  @Idempotent
  Mono<Order> place(String id, String item, int count, @Nullable String note);

  /** An upload, of any size. */
  Mono<Receipt> attach(String id, Flux<ByteBuf> file);
}
