package io.reactorrdma.service;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.service.Quotes.Quote;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.CRC32;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;

/** Serves {@link Archive}, and records what it is given. */
final class Archivist implements Archive {
  final List<SignalType> endings = new CopyOnWriteArrayList<>();
  final List<Boolean> uncopied = new CopyOnWriteArrayList<>();

  @Override
  public Mono<Long> total(Flux<Quote> quotes, long limit) {
    return quotes
        .doFinally(endings::add)
        .reduce(
            0L,
            (sum, quote) -> {
              if (sum >= limit) {
                throw new Full(sum);
              }
              return sum + quote.cents();
            });
  }

  @Override
  public Flux<String> shout(Flux<String> words) {
    return words.map(word -> word.toUpperCase(Locale.ROOT)).doFinally(endings::add);
  }

  @Override
  public int count(Flux<String> words) {
    // Reactor refuses the inner block on an event loop.
    return words.doOnNext(word -> Mono.just(word).hide().block()).count().block().intValue();
  }

  @Override
  public Mono<Long> store(Flux<ByteBuf> parts) {
    return parts
        .collect(
            CRC32::new,
            (crc, part) -> {
              for (ByteBuffer piece : part.nioBuffers()) {
                crc.update(piece);
              }
              part.release();
            })
        .map(CRC32::getValue);
  }

  @Override
  public Mono<ByteBuf> echo(ByteBuf bytes) {
    uncopied.add(!bytes.hasArray());
    return Mono.just(bytes.retain());
  }

  @Override
  public Flux<ByteBuf> relay(Flux<ByteBuf> parts) {
    return parts.doOnNext(part -> uncopied.add(!part.hasArray()));
  }

  @Override
  public DataBuffer echoSprings(DataBuffer bytes) {
    return DataBufferUtils.retain(bytes);
  }

  @Override
  public Flux<DataBuffer> relaySprings(Flux<DataBuffer> parts) {
    return parts;
  }
}
