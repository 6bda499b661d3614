package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.benchmarks.programs.Quoting.Quote;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;

/**
 * Calls a {@link QuoteServer}. Takes the host and the port. In the variant {@code N in flight} the
 * main thread starts every call, and in {@code N on the loop} each reply starts the next.
 */
public final class QuoteClient {
  private static final Quote DRAFT = new Quote(UUID.randomUUID(), "green tea, 250 g", 1250);
  private static final Quote PRICED = DRAFT.priced();

  private record Answer(Quote reply, long latencyNs) {}

  private QuoteClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Quoting.Stub stub = Quoting.chosen().dial(arguments[0], Integer.parseInt(arguments[1]));
          return (endNs, variant) -> {
            int depth = Integer.parseInt(variant.split(" ", 2)[0]);
            if (variant.endsWith("on the loop")) {
              return new Chains(stub, endNs).run(depth);
            }
            return depth == 1
                ? Caller.run(endNs, 0, () -> Caller.check(stub.call(DRAFT).equals(PRICED)))
                : overlapped(stub, endNs, depth);
          };
        });
  }

  private static Tally overlapped(Quoting.Stub stub, long endNs, int depth)
      throws InterruptedException {
    Tally tally = new Tally();
    BlockingQueue<Answer> answers = new ArrayBlockingQueue<>(depth);
    int inFlight = 0;
    do {
      for (;
          inFlight < depth && (System.nanoTime() - endNs < 0 || tally.operations == 0);
          inFlight++) {
        long startNs = System.nanoTime();
        stub.start(DRAFT, reply -> answers.add(new Answer(reply, System.nanoTime() - startNs)));
      }
      if (inFlight > 0) {
        Answer answer = answers.take();
        inFlight--;
        Caller.check(answer.reply.equals(PRICED));
        tally.record(answer.latencyNs);
      }
    } while (inFlight > 0 || System.nanoTime() - endNs < 0);
    return tally;
  }

  /** One round of calls that start on the loop of the client's one connection, which owns it. */
  private static final class Chains {
    private final Quoting.Stub stub;
    private final long endNs;
    private final Tally tally = new Tally();
    private final CompletableFuture<Tally> done = new CompletableFuture<>();
    private int running;

    Chains(Quoting.Stub stub, long endNs) {
      this.stub = stub;
      this.endNs = endNs;
    }

    Tally run(int depth) {
      running = depth;
      stub.start(
          DRAFT,
          first -> {
            for (int i = 0; i < depth; i++) {
              next(System.nanoTime());
            }
          });
      return done.join();
    }

    private void next(long startNs) {
      stub.start(
          DRAFT,
          reply -> {
            long nowNs = System.nanoTime();
            if (!reply.equals(PRICED)) {
              Rounds.fail(new IllegalStateException("The reply is wrong"));
            }
            tally.record(nowNs - startNs);
            if (nowNs - endNs < 0) {
              next(nowNs);
            } else if (--running == 0) {
              done.complete(tally);
            }
          });
    }
  }
}
