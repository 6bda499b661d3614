package io.reactorrdma.cli.perf;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/** A load of messages on a byte stream, which the server echoes. Owned by the channel's loop. */
final class PerfStreamLoad extends PerfLoad<byte[]> {
  private final Connection connection;

  /** The payload of each slot. Without verifying they are all one. */
  private final byte[][] payloads;

  private int echoed;
  private boolean right = true;

  PerfStreamLoad(Connection connection, PerfRun run) {
    super(run);
    this.connection = connection;
    byte[] first = plan.pattern().fill(0, new byte[plan.length()]);
    this.payloads = new byte[plan.depth()][];
    Arrays.setAll(payloads, slot -> plan.verify() ? first.clone() : first);
  }

  @Override
  Mono<Void> start() {
    Mono<Void> echoes =
        connection
            .inbound()
            .receive()
            .map(this::onEcho)
            .filter(done -> done)
            .next()
            .switchIfEmpty(Mono.error(() -> new IOException("The server closed the stream early")))
            .then();
    // Sending ends only by failing, as more is sent until the last echo is back.
    Mono<Void> sending =
        connection.outbound().sendByteArray(work.asFlux()).then().then(Mono.never());
    return Mono.firstWithSignal(
            echoes, sending, Mono.fromRunnable(this::submitMore).then(Mono.<Void>never()))
        .subscribeOn(Schedulers.fromExecutor(connection.channel().eventLoop()));
  }

  @Override
  boolean prepare(long number) {
    if (plan.verify()) {
      plan.pattern().fill(number, payloads[slot(number)]);
    }
    return true;
  }

  @Override
  void submit(int slot) {
    emit(payloads[slot]);
  }

  /** Returns whether all has come back. */
  private boolean onEcho(ByteBuf bytes) {
    while (bytes.isReadable() && !isDone()) {
      int length = Math.min(bytes.readableBytes(), plan.length() - echoed);
      if (plan.verify()) {
        ByteBuffer sent = ByteBuffer.wrap(payloads[slot(completed())], echoed, length);
        right &= bytes.nioBuffer(bytes.readerIndex(), length).equals(sent);
      }
      bytes.skipBytes(length);
      echoed += length;
      if (echoed == plan.length()) {
        run.check(right);
        right = true;
        echoed = 0;
        complete(System.nanoTime());
      }
    }
    return isDone();
  }
}
