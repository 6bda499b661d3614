package io.reactorrdma.cli.perf;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The operations of one connection, of which it keeps the plan's depth in flight. Owned by its
 * loop.
 */
abstract class PerfLoad {
  private static final long WARMING_UP = Long.MAX_VALUE;

  final PerfPlan plan;
  final PerfTally tally;
  private final long[] submittedNs;
  private long submitted;
  private long completed;
  private long firstMeasured = WARMING_UP;
  private boolean done;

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

  /** Tells whether the last operation has completed. */
  final boolean isDone() {
    return done;
  }

  /** Runs once, when the last operation has completed. */
  void onDone() {}

  final void submitMore() {
    while (submitted - completed < plan.depth() && hasMore()) {
      Runnable submit = prepare(submitted);
      if (submit == null) {
        return;
      }
      boolean measured = submitted >= firstMeasured;
      long startNs = System.nanoTime();
      submittedNs[slot(submitted++)] = startNs;
      submit.run();
      if (measured) {
        PerfTally.add(tally.submit, System.nanoTime() - startNs);
      }
    }
    if (!done && completed == submitted && !hasMore()) {
      done = true;
      onDone();
    }
  }

  private boolean hasMore() {
    PerfSpan span = tally.span;
    if (firstMeasured == WARMING_UP) {
      firstMeasured = System.nanoTime() - tally.measureFromNs >= 0 ? submitted : WARMING_UP;
      return true;
    } else if (span.isTimed()) {
      return submitted == firstMeasured
          || System.nanoTime() - tally.measureFromNs < span.duration().toNanos();
    }
    return submitted - firstMeasured < span.count();
  }

  /** Records that the oldest operation completed at {@code nowNs}, and submits the next. */
  final void complete(long nowNs) {
    if (completed >= firstMeasured) {
      PerfTally.add(tally.completion, nowNs - submittedNs[slot(completed)]);
    } else {
      tally.unmeasured.increment();
    }
    completed++;
    submitMore();
  }
}
