package io.reactorrdma.benchmarks.programs;

import io.reactorrdma.benchmarks.programs.Quoting.Quote;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * Calls a {@link QuoteServer}, starting every call from the main thread. Takes the host and the
 * port. A variant is the number of calls in flight.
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
          return (endNs, depth) ->
              depth.equals("1")
                  ? Caller.run(endNs, 0, () -> Caller.check(stub.call(DRAFT).equals(PRICED)))
                  : overlapped(stub, endNs, Integer.parseInt(depth));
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
}
