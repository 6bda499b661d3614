package io.reactorrdma.cli.perf;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RegionSpec;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.concurrent.Queues;

/**
 * A load of work requests on an endpoint. Made on any thread, then owned by the endpoint's loop.
 */
final class PerfVerbsLoad extends PerfLoad {
  private final RdmaEndpoint endpoint;
  private final RemoteRegion remote;
  private final MemoryRegion data;
  private final MemoryRegion inbox;
  private final byte[] scratch;
  private final Sinks.Many<WorkRequest> work;

  /** The windows that the server has offered: at most the plan's depth. */
  private final Queue<RemoteRegion> windows = new ArrayDeque<>();

  private boolean awaitsReadBack;

  /**
   * Takes a connected endpoint, and the regions that {@link #dataSpec} and {@link #inboxSpec} name.
   */
  PerfVerbsLoad(
      RdmaEndpoint endpoint,
      MemoryRegion data,
      MemoryRegion inbox,
      PerfPlan plan,
      PerfTally tally) {
    super(plan, tally);
    this.endpoint = endpoint;
    this.remote = RemoteRegion.fromBytes(endpoint.acceptData());
    this.data = data;
    this.inbox = inbox;
    this.work =
        Sinks.unsafe()
            .many()
            .unicast()
            .onBackpressureBuffer(Queues.<WorkRequest>get(queueDepth(plan)).get());
    byte[] bytes = new byte[plan.length()];
    for (int slot = 0; slot < plan.depth(); slot++) {
      data.put(plan.at(slot), plan.pattern().fill(slot, bytes));
    }
    this.scratch = plan.verify() ? bytes : new byte[0];
  }

  /** Has room to spare, so that a request is never held back when it is submitted. */
  static int queueDepth(PerfPlan plan) {
    return 2 * plan.depth() + 2;
  }

  static RegionSpec dataSpec(PerfPlan plan, RdmaEndpoint endpoint) {
    return plan.region(
        plan.depth() * (readsBack(plan) ? 2 : 1),
        endpoint.supports(DeviceFeature.READ_WITH_LOCAL_RIGHTS)
            ? Access.LOCAL_WRITE
            : Access.REMOTE_WRITE);
  }

  static RegionSpec inboxSpec(PerfPlan plan) {
    return RegionSpec.of((long) queueDepth(plan) * RemoteRegion.BYTES, Access.LOCAL_WRITE);
  }

  private static boolean readsBack(PerfPlan plan) {
    return plan.verify() && plan.op() == PerfOp.WRITE;
  }

  @Override
  Mono<Void> run() {
    // The flush's completion brings us onto the loop, where submitting a request also posts it.
    return endpoint
        .execute(WorkRequest.flushToVisibility(remote))
        .then(
            Mono.when(
                endpoint.completions(work.asFlux()).doOnNext(this::onCompletion),
                plan.op().isSend() ? listen() : Mono.empty(),
                Mono.fromRunnable(this::submitMore)));
  }

  /** Takes the server's windows, and last its count of the sends that arrived wrong. */
  private Mono<Completion> listen() {
    long messages = 1 + (plan.op() == PerfOp.SEND_INVALIDATE ? plan.mostOperations() : 0);
    return endpoint
        .completions(
            numbers(messages)
                .map(
                    n ->
                        WorkRequest.receive(
                            inbox,
                            (n % queueDepth(plan)) * RemoteRegion.BYTES,
                            RemoteRegion.BYTES)))
        .doOnNext(this::onMessage)
        .filter(message -> message.immediate().isPresent())
        .next()
        .switchIfEmpty(
            Mono.error(() -> new IOException("The server left before confirming the sends")));
  }

  private void onMessage(Completion message) {
    if (message.immediate().isPresent()) {
      tally.mismatches.add(Integer.toUnsignedLong(message.immediate().getAsInt()));
    } else if (windows.size() == plan.depth()) {
      throw new IllegalStateException("The server offered more windows than --depth");
    } else {
      windows.add(
          RemoteRegion.fromBytes(inbox.get(message.request().offset(), RemoteRegion.BYTES)));
      submitMore();
    }
  }

  @Override
  @Nullable Runnable prepare(long number) {
    if (plan.op() == PerfOp.SEND_INVALIDATE && windows.isEmpty()) {
      return null;
    }
    int at = plan.at(slot(number));
    if (plan.verify()) {
      data.put(
          at,
          plan.op() == PerfOp.READ
              ? plan.pattern().spoil(slot(number), scratch)
              : plan.pattern().fill(number, scratch));
    }
    if (!readsBack(plan)) {
      return () -> submit(request(at));
    }
    int back = plan.at(plan.depth() + (long) slot(number));
    data.put(back, plan.pattern().spoil(number, scratch));
    return () -> {
      submit(request(at));
      submit(WorkRequest.read(data, back, plan.length(), remote, at));
    };
  }

  private WorkRequest request(int at) {
    return switch (plan.op()) {
      case SEND -> WorkRequest.send(data, at, plan.length());
      case SEND_INVALIDATE ->
          WorkRequest.sendWithInvalidate(data, at, plan.length(), windows.remove());
      case READ -> WorkRequest.read(data, at, plan.length(), remote, at);
      case WRITE -> WorkRequest.write(data, at, plan.length(), remote, at);
      case ATOMIC -> WorkRequest.fetchAndAdd(remote, plan.at(0), 1);
      case STREAM -> throw new IllegalStateException("A stream has no work requests");
    };
  }

  private void submit(WorkRequest request) {
    work.emitNext(request, Sinks.EmitFailureHandler.FAIL_FAST);
  }

  private void onCompletion(Completion completion) {
    long nowNs = System.nanoTime();
    awaitsReadBack = readsBack(plan) && !awaitsReadBack;
    if (awaitsReadBack || isDone()) {
      return;
    }
    if (plan.verify() && plan.op() == PerfOp.ATOMIC) {
      tally.check(completion.previousValue() == completed());
    } else if (plan.verify() && !plan.op().isSend()) {
      plan.pattern().fill(plan.op() == PerfOp.READ ? slot(completed()) : completed(), scratch);
      tally.check(Arrays.equals(scratch, data.get(completion.request().offset(), plan.length())));
    }
    complete(nowNs);
  }

  @Override
  void onDone() {
    if (plan.op().isSend() && plan.count() == PerfPlan.OPEN_ENDED) {
      submit(WorkRequest.sendWithImmediate(data, plan.at(0), 1, 0));
    }
    work.emitComplete(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
