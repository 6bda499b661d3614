package io.reactorrdma.orders.desk;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.api.Blocking;
import io.reactorrdma.orders.api.Orders;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.spring.RespController;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** It keeps nothing, so any instance can take any call. */
@RespController
class OrdersController implements Orders {
  private final Stock stock;

  OrdersController(Stock stock) {
    this.stock = stock;
  }

  /** The nested call has the customer's token, and what is left of the shop's deadline. */
  @Override
  @Blocking
  public Mono<Order> place(String id, String item, int count, @Nullable String note) {
    String customer = stock.reserve(id, item, count);
    return Mono.just(new Order(id, customer, item, count, note));
  }

  @Override
  public Mono<Receipt> attach(String id, Flux<ByteBuf> file) {
    CRC32 crc = new CRC32();
    return file.map(piece -> read(piece, crc))
        .reduce(0L, Long::sum)
        .map(bytes -> new Receipt(bytes, crc.getValue()));
  }

  private static long read(ByteBuf piece, CRC32 crc) {
    long bytes = piece.readableBytes();
    for (ByteBuffer part : piece.nioBuffers()) {
      crc.update(part);
    }
    piece.release();
    return bytes;
  }
}
