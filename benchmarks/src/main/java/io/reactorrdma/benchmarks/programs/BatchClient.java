package io.reactorrdma.benchmarks.programs;

import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;

/**
 * Reads a {@link BatchServer}, and checks a row in each page. Takes the host, the port and the
 * transport.
 */
public final class BatchClient {
  private static final int ROWS_IN_A_PAGE = 512;

  private BatchClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          BufferAllocator memory = new RootAllocator();
          FlightClient client =
              FlightGrpcUtils.createFlightClient(
                  memory,
                  GrpcTransport.dial(
                      Transport.valueOf(arguments[2]),
                      arguments[0],
                      Integer.parseInt(arguments[1])));
          return (endNs, variant) -> {
            try (FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
              Tally tally =
                  Caller.run(
                      endNs,
                      0,
                      () -> {
                        Caller.check(stream.next());
                        BigIntVector numbers = (BigIntVector) stream.getRoot().getVector(0);
                        for (int row = BatchServer.ROWS - 1; row >= 0; row -= ROWS_IN_A_PAGE) {
                          Caller.check(numbers.get(row) == row);
                        }
                      });
              stream.cancel("The round is over", null);
              return tally;
            }
          };
        });
  }
}
