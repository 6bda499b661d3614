package io.reactorrdma.examples;

import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyServerBuilder;
import io.reactorrdma.grpc.RdmaGrpc;
import java.util.function.Consumer;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Moves Arrow record batches with Flight. Arrow needs {@code --add-opens
 * java.base/java.nio=ALL-UNNAMED}.
 */
public final class Example7Flight {
  private static final int BATCHES = 32;
  private static final int ROWS = 128 * 1024;

  private Example7Flight() {}

  public static void main(String[] arguments) throws Exception {
    RdmaGrpc rdma = RdmaGrpc.create();
    Consumer<NettyServerBuilder> onRdma = rdma::configure;

    try (BufferAllocator memory = new RootAllocator();
        FlightServer server =
            FlightServer.builder(
                    memory, Location.forGrpcInsecure("127.0.0.1", 0), new Numbers(memory))
                .transportHint("grpc.builderConsumer", onRdma)
                .build()
                .start()) {
      ManagedChannel channel =
          rdma.channelBuilder("127.0.0.1:" + server.getPort(), InsecureChannelCredentials.create())
              .maxInboundMessageSize(Integer.MAX_VALUE)
              .build();

      try (FlightClient client = FlightGrpcUtils.createFlightClient(memory, channel);
          FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
        long rows = 0;
        long sum = 0;
        while (stream.next()) {
          BigIntVector numbers = (BigIntVector) stream.getRoot().getVector("n");
          for (int row = 0; row < numbers.getValueCount(); row++, rows++) {
            sum += numbers.get(row);
          }
        }
        System.out.println("Rows: " + rows + ", sum: " + sum);
      }
    }
  }

  /** Answers every ticket with the numbers from 0 up, in batches of 1 MiB. */
  private static final class Numbers extends NoOpFlightProducer {
    private final BufferAllocator memory;

    Numbers(BufferAllocator memory) {
      this.memory = memory;
    }

    @Override
    public void getStream(CallContext context, Ticket ticket, ServerStreamListener out) {
      BigIntVector numbers = new BigIntVector("n", memory);
      try (VectorSchemaRoot batch = VectorSchemaRoot.of(numbers)) {
        out.start(batch);
        for (long first = 0; first < (long) BATCHES * ROWS; first += ROWS) {
          numbers.allocateNew(ROWS);
          for (int row = 0; row < ROWS; row++) {
            numbers.set(row, first + row);
          }
          batch.setRowCount(ROWS);
          out.putNext();
        }
        out.completed();
      }
    }
  }
}
