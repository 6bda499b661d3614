package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import reactor.core.publisher.SynchronousSink;
import reactor.netty.DisposableServer;

/**
 * Takes and checks {@link Cargo}, and answers with a byte for each receipt. Takes the host and the
 * transport. An instance is owned by its connection's loop.
 */
public final class StreamServer {
  private static final long RECEIPT_BYTES = (long) Cargo.MESSAGES_PER_RECEIPT * Cargo.MESSAGE_BYTES;

  private final Cargo cargo = new Cargo();
  private long position;

  private StreamServer() {}

  public static void main(String[] arguments) {
    DisposableServer server =
        Transport.valueOf(arguments[1])
            .serve(
                arguments[0], (in, out) -> out.send(in.receive().handle(new StreamServer()::take)));
    System.out.println("Ready " + server.port());
    server.onDispose().block();
  }

  private void take(ByteBuf bytes, SynchronousSink<ByteBuf> receipts) {
    cargo.check(bytes, position);
    long before = position / RECEIPT_BYTES;
    position += bytes.readableBytes();
    int due = (int) (position / RECEIPT_BYTES - before);
    if (due > 0) {
      receipts.next(Unpooled.wrappedBuffer(new byte[due]));
    }
  }
}
