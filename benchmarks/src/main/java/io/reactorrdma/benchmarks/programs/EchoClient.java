package io.reactorrdma.benchmarks.programs;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import reactor.netty.Connection;

/**
 * Loads an {@link EchoServer}. Takes the host, the port, the transport and the number of
 * connections. A variant is how many of them are active, or a fixed rate such as {@code 1000/s}.
 */
public final class EchoClient {
  private EchoClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Supplier<Connection> dialer =
              Transport.valueOf(arguments[2]).dialer(arguments[0], Integer.parseInt(arguments[1]));
          List<Line> lines =
              Stream.generate(dialer)
                  .limit(Long.parseLong(arguments[3]))
                  .map(Line::reactive)
                  .toList();
          // So that an idle connection is one that has been used.
          PingPong.run(lines, System.nanoTime());
          return (endNs, variant) ->
              variant.endsWith("/s")
                  ? FixedRate.run(lines.get(0), Integer.parseInt(variant.replace("/s", "")), endNs)
                  : PingPong.run(lines.subList(0, Integer.parseInt(variant)), endNs);
        });
  }
}
