package io.reactorrdma.benchmarks.programs;

import java.util.List;

/** Plays ping-pong with a {@link ChannelServer} on a bare channel. Takes the host and the port. */
public final class ChannelClient {
  private ChannelClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          List<Line> lines = List.of(Line.bare(arguments[0], Integer.parseInt(arguments[1])));
          return (endNs, variant) -> PingPong.run(lines, endNs);
        });
  }
}
