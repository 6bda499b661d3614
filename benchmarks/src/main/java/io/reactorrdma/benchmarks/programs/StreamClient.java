package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/**
 * Sends to a {@link StreamServer} as fast as it takes. A round ends when the server has had all.
 * Takes the host, the port and the transport. A variant is the size of the messages, which lie in
 * buffers of the channel's allocator unless {@code heap} follows. With {@code paced} it stays only
 * two receipts ahead, as suits a slow link. Each variant has its own connection.
 */
public final class StreamClient implements Rounds.Load {
  private final Supplier<Connection> dialer;
  private final Map<String, Stream> streams = new HashMap<>();

  StreamClient(Supplier<Connection> dialer) {
    this.dialer = dialer;
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () ->
            new StreamClient(
                Transport.valueOf(arguments[2])
                    .dialer(arguments[0], Integer.parseInt(arguments[1]))));
  }

  @Override
  public Tally run(long endNs, String variant) throws InterruptedException {
    return streams.computeIfAbsent(variant, any -> new Stream(dialer.get(), variant)).run(endNs);
  }

  private static final class Stream {
    private final Semaphore receipts = new Semaphore(0);
    private final Connection connection;
    private final Cargo cargo;
    private final List<ByteBuf> messages;
    private final boolean paced;
    private long sent;

    Stream(Connection connection, String variant) {
      this.connection = connection;
      this.paced = variant.endsWith(" paced");
      this.cargo = new Cargo(Integer.parseInt(variant.split(" ", -1)[0]));
      this.messages =
          cargo.messages(
              variant.endsWith(" heap")
                  ? Unpooled::buffer
                  : connection.channel().alloc()::directBuffer);
      connection
          .inbound()
          .receive()
          .subscribe(
              bytes -> receipts.release(bytes.readableBytes()),
              Rounds::fail,
              () -> Rounds.fail(new IOException("The server closed")));
      byte[] size = {(byte) Integer.numberOfTrailingZeros(cargo.messageBytes)};
      connection.outbound().sendByteArray(Mono.just(size)).then().block();
    }

    Tally run(long endNs) throws InterruptedException {
      long before = sent;
      int perReceipt = cargo.receiptBytes / cargo.messageBytes;
      if (paced) {
        return runPaced(endNs, perReceipt);
      }
      Flux<ByteBuf> flow =
          Flux.generate(
              sink -> {
                sink.next(messages.get((int) (sent++ % Cargo.MESSAGES)).retainedSlice());
                if (sent % perReceipt == 0 && System.nanoTime() - endNs >= 0) {
                  sink.complete();
                }
              });
      connection
          .outbound()
          .send(flow)
          .then()
          .subscribeOn(Schedulers.fromExecutor(connection.channel().eventLoop()))
          .block();
      Tally tally = new Tally();
      tally.operations = sent - before;
      receipts.acquire((int) (tally.operations / perReceipt));
      return tally;
    }

    /** Reactor Netty would take 128 messages at once, whatever their size. */
    private Tally runPaced(long endNs, int perReceipt) throws InterruptedException {
      Tally tally = new Tally();
      do {
        for (int i = 0; i < perReceipt; i++) {
          ByteBuf next = messages.get((int) (sent++ % Cargo.MESSAGES)).retainedSlice();
          connection.channel().writeAndFlush(next, connection.channel().voidPromise());
        }
        receipts.acquire(tally.operations > 0 ? 1 : 0);
        tally.operations += perReceipt;
      } while (System.nanoTime() - endNs < 0);
      receipts.acquire();
      return tally;
    }
  }
}
