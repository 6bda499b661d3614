package io.reactorrdma.examples;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** A reader that asks for nothing grants no credit, and the sender's publisher waits for it. */
public final class Example2Backpressure {
  private static final int CHUNKS = 4096;
  private static final int CHUNK_BYTES = 16 * 1024;

  private Example2Backpressure() {}

  public static void main(String[] arguments) throws InterruptedException {
    AtomicLong produced = new AtomicLong();
    Flux<byte[]> chunks =
        Flux.range(0, CHUNKS)
            .map(i -> new byte[CHUNK_BYTES])
            .doOnNext(chunk -> produced.incrementAndGet());
    DisposableServer server =
        RdmaServer.create().port(0).handle((in, out) -> out.sendByteArray(chunks)).bindNow();

    Connection connection = RdmaClient.create().port(server.port()).connectNow();
    Thread.sleep(1000);
    System.out.println("Produced while nobody read: " + produced + " of " + CHUNKS + " chunks");

    Integer received =
        connection.inbound().receive().map(ByteBuf::readableBytes).reduce(0, Integer::sum).block();
    System.out.println("Received once asked for: " + received + " bytes");

    server.disposeNow();
  }
}
