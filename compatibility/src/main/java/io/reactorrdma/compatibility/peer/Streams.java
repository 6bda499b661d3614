package io.reactorrdma.compatibility.peer;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;

/**
 * Two streams at once, one each way, each of which its receiver checks. The server ends its stream
 * with the number of bytes that it found intact, and closes.
 */
final class Streams {
  /** Sixteen default windows and a little, so that the stream does not end where a window does. */
  private static final int LENGTH = 16 * 128 * 1024 + 12_345;

  /** These lie on either side of the limits of an inline write, of one write and of a window. */
  private static final List<Integer> SIZES =
      List.of(1, 188, 189, 4096, 16_383, 16_384, 65_535, 7, 65_537, 131_072, 131_073, 400_000);

  private static final int CLIENT_SEED = 1;
  private static final int SERVER_SEED = 2;

  private Streams() {}

  static Mono<Void> serve(NettyInbound in, NettyOutbound out) {
    Mono<Integer> intact = receive(in, LENGTH).map(bytes -> Payload.check(CLIENT_SEED, bytes));
    Mono<Void> sent = send(out, SERVER_SEED);
    return Mono.zip(intact, sent.thenReturn(true))
        .flatMap(both -> out.send(Mono.just(out.alloc().buffer().writeInt(both.getT1()))).then());
  }

  static String exchange(RdmaClient client) {
    Connection connection = client.connect().blockOptional().orElseThrow();
    try {
      TransportKind transport = TransportKind.of(connection.channel());
      CompletableFuture<byte[]> received =
          receive(connection.inbound(), LENGTH + Integer.BYTES).toFuture();
      send(connection.outbound(), CLIENT_SEED).block();
      ByteBuffer reply = ByteBuffer.wrap(received.join());
      byte[] stream = new byte[LENGTH];
      reply.get(stream);
      return "%s up=%s down=%s"
          .formatted(transport, reply.getInt(), Payload.check(SERVER_SEED, stream));
    } finally {
      connection.dispose();
    }
  }

  private static Mono<Void> send(NettyOutbound out, int seed) {
    byte[] bytes = Payload.of(seed, LENGTH);
    List<Mono<ByteBuf>> pieces = new ArrayList<>();
    for (int at = 0; at < LENGTH; ) {
      int size = Math.min(SIZES.get(pieces.size() % SIZES.size()), LENGTH - at);
      pieces.add(piece(out.alloc(), bytes, at, size));
      at += size;
    }
    return out.send(Flux.concat(pieces), piece -> true).then();
  }

  private static Mono<ByteBuf> piece(ByteBufAllocator allocator, byte[] bytes, int at, int size) {
    return Mono.fromSupplier(() -> allocator.directBuffer(size).writeBytes(bytes, at, size));
  }

  private static Mono<byte[]> receive(NettyInbound in, int length) {
    ByteBuffer all = ByteBuffer.allocate(length);
    // Cancelling the inbound side would close the connection, so the subscription outlives the
    // wait.
    return Mono.create(
        sink ->
            in.receive()
                .subscribe(
                    piece -> {
                      if (!all.put(piece.nioBuffer()).hasRemaining()) {
                        sink.success(all.array());
                      }
                    },
                    sink::error,
                    () -> {
                      if (all.hasRemaining()) {
                        sink.error(new IllegalStateException("It ended at " + all.position()));
                      }
                    }));
  }
}
