package io.reactorrdma.service;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.RespService;
import io.reactorrdma.service.Quotes.Quote;
import org.springframework.core.io.buffer.DataBuffer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The service that the tests of uploads and buffers call. */
@RespService
interface Archive {
  /** Thrown past the limit of {@link #total}. */
  final class Full extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final long cents;

    Full(long cents) {
      this.cents = cents;
    }
  }

  Mono<Long> total(Flux<Quote> quotes, long limit) throws Full;

  /** Answers each word in upper case. */
  Flux<String> shout(Flux<String> words);

  @Blocking
  int count(Flux<String> words);

  /** Gives the CRC of all the bytes. */
  Mono<Long> store(Flux<ByteBuf> parts);

  Mono<ByteBuf> echo(ByteBuf bytes);

  Flux<ByteBuf> relay(Flux<ByteBuf> parts);

  DataBuffer echoSprings(DataBuffer bytes);

  Flux<DataBuffer> relaySprings(Flux<DataBuffer> parts);
}
