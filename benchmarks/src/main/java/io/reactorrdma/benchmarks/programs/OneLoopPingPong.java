package io.reactorrdma.benchmarks.programs;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.endpoint.RdmaIoHandler;
import java.util.concurrent.CompletableFuture;

/**
 * Plays ping-pong between two bare channels on one loop, over {@code disni} and the preloaded verbs
 * of {@code memory_verbs.c}. Like the C program beside it, it reads the clock once for each round
 * trip, and keeps no histogram. With the argument {@code local} it plays on Netty's own in-process
 * channels.
 */
public final class OneLoopPingPong {
  /** An address that is reserved for documentation. It picks disni, and no packet goes to it. */
  private static final String HOST = "192.0.2.1";

  private OneLoopPingPong() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          if (arguments.length > 0) {
            Line local = Line.local();
            return (endNs, variant) -> play(local, endNs);
          }
          if (!String.valueOf(System.getenv("LD_PRELOAD")).endsWith("memory-verbs.so")) {
            throw new IllegalStateException("Preload memory-verbs.so, as benchmarks/run does");
          }
          EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
          Line line = Line.bare(loop, HOST, ChannelServer.listen(loop, HOST, 7000));
          return (endNs, variant) -> play(line, endNs);
        });
  }

  private static Tally play(Line line, long endNs) {
    Tally tally = new Tally();
    CompletableFuture<Tally> done = new CompletableFuture<>();
    line.loop()
        .execute(
            () -> {
              line.onEchoes =
                  echoes -> {
                    tally.operations++;
                    if (System.nanoTime() - endNs < 0) {
                      line.ping();
                    } else {
                      done.complete(tally);
                    }
                  };
              line.ping();
            });
    return done.join();
  }
}
