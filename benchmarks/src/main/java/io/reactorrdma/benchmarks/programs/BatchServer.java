package io.reactorrdma.benchmarks.programs;

import io.grpc.netty.NettyServerBuilder;
import java.io.File;
import java.io.IOException;
import java.util.function.Consumer;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Answers Flight's DoGet with a batch of 1 MiB, again and again until it is cancelled. Takes the
 * host and the transport.
 */
public final class BatchServer extends NoOpFlightProducer {
  static final int ROWS = 128 * 1024;

  private final VectorSchemaRoot batch;

  private BatchServer(BufferAllocator memory) {
    BigIntVector numbers = new BigIntVector("n", memory);
    numbers.allocateNew(ROWS);
    for (int row = 0; row < ROWS; row++) {
      numbers.set(row, row);
    }
    numbers.setValueCount(ROWS);
    batch = VectorSchemaRoot.of(numbers);
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Transport transport = Transport.valueOf(arguments[1]);
    BufferAllocator memory = new RootAllocator();
    Consumer<NettyServerBuilder> onTransport =
        builder -> GrpcTransport.configure(transport, builder);
    Location location =
        transport == Transport.UNIX
            ? Location.forGrpcDomainSocket(
                Transport.unixAddress(ProcessHandle.current().pid()).path())
            : Location.forGrpcInsecure(arguments[0], 0);
    FlightServer server =
        FlightServer.builder(memory, location, new BatchServer(memory))
            .transportHint("grpc.builderConsumer", onTransport)
            .build()
            .start();
    if (transport == Transport.UNIX) {
      new File(location.getUri().getPath()).deleteOnExit();
    }
    GrpcTransport.announce(transport, server::getPort);
    server.awaitTermination();
  }

  @Override
  public void getStream(CallContext context, Ticket ticket, ServerStreamListener out) {
    out.setUseZeroCopy(true);
    out.setOnCancelHandler(() -> {});
    out.setOnReadyHandler(
        () -> {
          while (out.isReady() && !out.isCancelled()) {
            out.putNext();
          }
        });
    out.start(batch);
  }
}
