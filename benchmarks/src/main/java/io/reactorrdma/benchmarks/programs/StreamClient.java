package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/**
 * Sends to a {@link StreamServer} as fast as it takes. A round ends when the server has had all.
 * Takes the host, the port and the transport.
 */
public final class StreamClient implements Rounds.Load {
  private final Cargo cargo = new Cargo();
  private final Semaphore receipts = new Semaphore(0);
  private final Connection connection;
  private long sent;

  private StreamClient(Connection connection) {
    this.connection = connection;
    connection
        .inbound()
        .receive()
        .subscribe(
            bytes -> receipts.release(bytes.readableBytes()),
            Rounds::fail,
            () -> Rounds.fail(new IOException("The server closed")));
  }

  public static void main(String[] arguments) {
    Rounds.follow(
        () ->
            new StreamClient(
                Transport.valueOf(arguments[2])
                    .dialer(arguments[0], Integer.parseInt(arguments[1]))
                    .get()));
  }

  @Override
  public Tally run(long endNs, String variant) throws InterruptedException {
    long before = sent;
    Flux<ByteBuf> messages =
        Flux.generate(
            sink -> {
              sink.next(cargo.message(sent++));
              if (sent % Cargo.MESSAGES_PER_RECEIPT == 0 && System.nanoTime() - endNs >= 0) {
                sink.complete();
              }
            });
    connection
        .outbound()
        .send(messages)
        .then()
        .subscribeOn(Schedulers.fromExecutor(connection.channel().eventLoop()))
        .block();
    Tally tally = new Tally();
    tally.operations = sent - before;
    receipts.acquire((int) (tally.operations / Cargo.MESSAGES_PER_RECEIPT));
    return tally;
  }
}
