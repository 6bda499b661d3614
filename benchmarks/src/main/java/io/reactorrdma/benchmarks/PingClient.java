package io.reactorrdma.benchmarks;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/**
 * Sends a message as soon as the last has come back, and prints p50, p99 and p99.9 in nanoseconds.
 * Owned by the connection's loop.
 */
final class PingClient {
  static final int SIZE = 64;

  private final Histogram times = new Histogram(TimeUnit.MINUTES.toNanos(1), 3);
  private final Sinks.Many<ByteBuf> pings = Sinks.unsafe().many().unicast().onBackpressureError();
  private final ByteBufAllocator allocator;
  private final long measureFromNs;
  private final long endNs;
  private long sequence;
  private long sentNs;
  private int received;

  private PingClient(ByteBufAllocator allocator, long warmUpMs, long measureMs) {
    this.allocator = allocator;
    this.measureFromNs = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(warmUpMs);
    this.endNs = measureFromNs + TimeUnit.MILLISECONDS.toNanos(measureMs);
  }

  /** Takes the transport, the port, and the milliseconds to warm up and to measure. */
  public static void main(String[] arguments) {
    Connection connection = Transport.valueOf(arguments[0]).connect(Integer.parseInt(arguments[1]));
    PingClient client =
        new PingClient(
            connection.channel().alloc(),
            Long.parseLong(arguments[2]),
            Long.parseLong(arguments[3]));
    Mono.when(
            connection.outbound().send(client.pings.asFlux()),
            connection.inbound().receive().takeWhile(client::answered),
            Mono.fromRunnable(client::ping))
        .subscribeOn(Schedulers.fromExecutor(connection.channel().eventLoop()))
        .block();
    connection.disposeNow();
    Histogram times = client.times;
    System.out.println(
        times.getValueAtPercentile(50)
            + " "
            + times.getValueAtPercentile(99)
            + " "
            + times.getValueAtPercentile(99.9));
  }

  private void ping() {
    sentNs = System.nanoTime();
    ByteBuf message =
        allocator.directBuffer(SIZE).writeLong(++sequence).writeZero(SIZE - Long.BYTES);
    pings.tryEmitNext(message).orThrow();
  }

  /** Returns whether to go on. */
  private boolean answered(ByteBuf reply) {
    if (received == 0
        && reply.readableBytes() >= Long.BYTES
        && reply.getLong(reply.readerIndex()) != sequence) {
      throw new IllegalStateException("The echo of message " + sequence + " is wrong");
    }
    received += reply.readableBytes();
    if (received < SIZE) {
      return true;
    }
    received = 0;
    long nowNs = System.nanoTime();
    if (nowNs - measureFromNs > 0) {
      times.recordValue(nowNs - sentNs);
    }
    if (nowNs - endNs > 0) {
      pings.tryEmitComplete();
      return false;
    }
    ping();
    return true;
  }
}
