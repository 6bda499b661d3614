package io.reactorrdma.cli.perf;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;
import reactor.util.concurrent.Queues;

/** A load of messages on a byte stream, which the server echoes. Owned by the channel's loop. */
final class PerfStreamLoad extends PerfLoad {
  private final Connection connection;
  private final Sinks.Many<byte[]> messages;

  /** The payload of each slot. Without verifying they are all one. */
  private final byte[][] payloads;

  private int echoed;
  private boolean right = true;

  PerfStreamLoad(Connection connection, PerfPlan plan, PerfTally tally) {
    super(plan, tally);
    this.connection = connection;
    this.messages =
        Sinks.unsafe()
            .many()
            .unicast()
            .onBackpressureBuffer(Queues.<byte[]>get(plan.depth()).get());
    byte[] first = plan.pattern().fill(0, new byte[plan.length()]);
    this.payloads = new byte[plan.depth()][];
    Arrays.setAll(payloads, slot -> plan.verify() ? first.clone() : first);
  }

  @Override
  Mono<Void> run() {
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
        connection.outbound().sendByteArray(messages.asFlux()).then().then(Mono.never());
    return Mono.firstWithSignal(
            echoes, sending, Mono.fromRunnable(this::submitMore).then(Mono.<Void>never()))
        .subscribeOn(Schedulers.fromExecutor(connection.channel().eventLoop()));
  }

  @Override
  Runnable prepare(long number) {
    byte[] payload = payloads[slot(number)];
    if (plan.verify()) {
      plan.pattern().fill(number, payload);
    }
    return () -> messages.emitNext(payload, Sinks.EmitFailureHandler.FAIL_FAST);
  }

  /** Returns whether all has come back. */
  private boolean onEcho(ByteBuf bytes) {
    while (bytes.isReadable() && !isDone()) {
      int length = Math.min(bytes.readableBytes(), plan.length() - echoed);
      if (plan.verify()) {
        right &=
            bytes
                .nioBuffer(bytes.readerIndex(), length)
                .equals(ByteBuffer.wrap(payloads[slot(completed())], echoed, length));
      }
      bytes.skipBytes(length);
      echoed += length;
      if (echoed == plan.length()) {
        tally.check(right);
        right = true;
        echoed = 0;
        complete(System.nanoTime());
      }
    }
    return isDone();
  }
}
