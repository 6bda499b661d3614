package io.reactorrdma.cli.perf;

import java.time.Duration;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.concurrent.Queues;

/**
 * The operations of one connection, of which it keeps the plan's depth in flight. Owned by its
 * loop.
 *
 * @param <T> what the connection is given for an operation
 */
abstract class PerfLoad<T> {
  private static final long WARMING_UP = Long.MAX_VALUE;

  final PerfRun run;
  final PerfPlan plan;
  final Sinks.Many<T> work;
  private final long[] submittedNs;
  private long submitted;
  private long completed;
  private long firstMeasured = WARMING_UP;
  private boolean done;

  PerfLoad(PerfRun run) {
    this.run = run;
    this.plan = run.plan;
    this.work =
        Sinks.unsafe()
            .many()
            .unicast()
            .onBackpressureBuffer(Queues.<T>get(plan.queueDepth()).get());
    this.submittedNs = new long[plan.depth()];
  }

  /** Does all the operations. */
  abstract Mono<Void> start();

  /** Gets an operation's bytes ready, untimed. Returns false if the operation must wait. */
  abstract boolean prepare(long number);

  /** Emits the operation that is ready in this slot. */
  abstract void submit(int slot);

  final void emit(T item) {
    work.emitNext(item, Sinks.EmitFailureHandler.FAIL_FAST);
  }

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
    while (submitted - completed < plan.depth() && hasMore() && prepare(submitted)) {
      boolean measured = submitted >= firstMeasured;
      int slot = slot(submitted++);
      long startNs = System.nanoTime();
      submittedNs[slot] = startNs;
      submit(slot);
      if (measured) {
        PerfRun.add(run.submit, System.nanoTime() - startNs);
      }
    }
    if (!done && completed == submitted && !hasMore()) {
      done = true;
      onDone();
    }
  }

  private boolean hasMore() {
    Duration duration = run.options.duration;
    if (firstMeasured == WARMING_UP) {
      firstMeasured = run.measuredNs() >= 0 ? submitted : WARMING_UP;
      return true;
    } else if (duration != null) {
      return submitted == firstMeasured || run.measuredNs() < duration.toNanos();
    }
    return submitted - firstMeasured < run.options.count;
  }

  /** Records that the oldest operation completed at {@code nowNs}, and submits the next. */
  final void complete(long nowNs) {
    if (completed >= firstMeasured) {
      PerfRun.add(run.completion, nowNs - submittedNs[slot(completed)]);
    } else {
      run.unmeasured.increment();
    }
    completed++;
    submitMore();
  }
}
