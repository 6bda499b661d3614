package io.reactorrdma.benchmarks.programs;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.SynchronousSink;
import reactor.netty.DisposableServer;

/**
 * Takes and checks {@link Cargo}, and answers with a byte for each receipt. A stream's first byte
 * is the binary logarithm of its messages' size. Takes the host and the transport. An instance is
 * owned by its connection's loop.
 */
public final class StreamServer {
  private @Nullable Cargo cargo;
  private long position;

  private StreamServer() {}

  public static void main(String[] arguments) {
    Transport transport = Transport.valueOf(arguments[1]);
    DisposableServer server = serve(transport, arguments[0]);
    System.out.println("Ready " + transport.portOf(server));
    server.onDispose().block();
  }

  static DisposableServer serve(Transport transport, String host) {
    return transport.serve(
        host, (in, out) -> out.send(in.receive().handle(new StreamServer()::take)));
  }

  private void take(ByteBuf bytes, SynchronousSink<ByteBuf> receipts) {
    if (cargo == null) {
      cargo = new Cargo(1 << bytes.readByte());
    }
    cargo.check(bytes, position);
    long before = position / cargo.receiptBytes;
    position += bytes.readableBytes();
    int due = (int) (position / cargo.receiptBytes - before);
    if (due > 0) {
      receipts.next(Unpooled.wrappedBuffer(new byte[due]));
    }
  }
}
