package io.reactorrdma.cli.perf;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The operations of one connection, of which it keeps the plan's depth in flight. Owned by its
 * loop.
 */
abstract class PerfLoad {
  final PerfPlan plan;
  final PerfTally tally;
  private final long[] submittedNs;
  private long submitted;
  private long completed;

  PerfLoad(PerfPlan plan, PerfTally tally) {
    this.plan = plan;
    this.tally = tally;
    this.submittedNs = new long[plan.depth()];
  }

  static Flux<Long> numbers(long count) {
    return Flux.generate(
        () -> 0L,
        (next, sink) -> {
          sink.next(next);
          if (next + 1 == count) {
            sink.complete();
          }
          return next + 1;
        });
  }

  /** Does all the operations. */
  abstract Mono<Void> run();

  /** Gets an operation's bytes ready, untimed. Returns what submits it, or null if it must wait. */
  abstract @Nullable Runnable prepare(long number);

  final int slot(long number) {
    return (int) (number % plan.depth());
  }

  /** Returns how many have completed, which is the number of the oldest in flight. */
  final long completed() {
    return completed;
  }

  final void submitMore() {
    while (submitted < plan.count() && submitted - completed < plan.depth()) {
      Runnable submit = prepare(submitted);
      if (submit == null) {
        return;
      }
      long startNs = System.nanoTime();
      submittedNs[slot(submitted++)] = startNs;
      submit.run();
      PerfTally.add(tally.submit, System.nanoTime() - startNs);
    }
  }

  /** Records that the oldest operation completed at {@code nowNs}, and submits the next. */
  final void complete(long nowNs) {
    PerfTally.add(tally.completion, nowNs - submittedNs[slot(completed++)]);
    submitMore();
  }
}
