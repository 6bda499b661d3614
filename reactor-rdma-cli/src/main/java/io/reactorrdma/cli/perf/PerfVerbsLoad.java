package io.reactorrdma.cli.perf;

import static io.reactorrdma.cli.perf.PerfClient.await;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import io.reactorrdma.verbs.DeviceFeature;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A load of work requests on an endpoint. Made on any thread, then owned by the endpoint's loop.
 */
final class PerfVerbsLoad extends PerfLoad<WorkRequest> {
  /** When it asked to connect. */
  final long connectNs;

  private final RdmaEndpoint endpoint;
  private final RemoteRegion remote;
  private final MemoryRegion data;
  private final MemoryRegion inbox;
  private final byte[] scratch;
  private final boolean readsBack;

  /** The windows that the server has offered: at most the plan's depth. */
  private final Queue<RemoteRegion> windows = new ArrayDeque<>();

  private boolean awaitsReadBack;

  /** Registers its memory with a resolved endpoint, and connects that. It blocks. */
  PerfVerbsLoad(RdmaEndpoint endpoint, PerfRun run) {
    super(run);
    this.endpoint = endpoint;
    readsBack = plan.verify() && plan.op() == PerfOp.WRITE;
    Access toRead =
        endpoint.supports(DeviceFeature.READ_WITH_LOCAL_RIGHTS)
            ? Access.LOCAL_WRITE
            : Access.REMOTE_WRITE;
    data = await(endpoint.register(plan.region(plan.depth() * (readsBack ? 2 : 1), toRead)));
    inbox =
        await(endpoint.register((long) plan.queueDepth() * RemoteRegion.BYTES, Access.LOCAL_WRITE));
    byte[] bytes = new byte[plan.length()];
    for (int slot = 0; slot < plan.depth(); slot++) {
      data.put(plan.at(slot), plan.pattern().fill(slot, bytes));
    }
    scratch = plan.verify() ? bytes : new byte[0];
    connectNs = System.nanoTime();
    remote = RemoteRegion.fromBytes(await(endpoint.connect(plan.toBytes())).acceptData());
  }

  @Override
  Mono<Void> start() {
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
    Flux<Integer> slots =
        plan.op() == PerfOp.SEND ? Flux.just(0) : Flux.range(0, plan.queueDepth()).repeat();
    long size = RemoteRegion.BYTES;
    return endpoint
        .completions(slots.map(slot -> WorkRequest.receive(inbox, slot * size, RemoteRegion.BYTES)))
        .doOnNext(this::onMessage)
        .filter(message -> message.immediate().isPresent())
        .next()
        .switchIfEmpty(
            Mono.error(() -> new IOException("The server left before confirming the sends")));
  }

  private void onMessage(Completion message) {
    if (message.immediate().isPresent()) {
      run.mismatches.add(Integer.toUnsignedLong(message.immediate().getAsInt()));
    } else if (windows.size() == plan.depth()) {
      throw new IllegalStateException("The server offered more windows than --depth");
    } else {
      windows.add(
          RemoteRegion.fromBytes(inbox.get(message.request().offset(), RemoteRegion.BYTES)));
      submitMore();
    }
  }

  @Override
  boolean prepare(long number) {
    if (plan.op() == PerfOp.SEND_INVALIDATE && windows.isEmpty()) {
      return false;
    }
    int slot = slot(number);
    if (plan.verify()) {
      data.put(
          plan.at(slot),
          plan.op() == PerfOp.READ
              ? plan.pattern().spoil(slot, scratch)
              : plan.pattern().fill(number, scratch));
    }
    if (readsBack) {
      data.put(plan.at(plan.depth() + slot), plan.pattern().spoil(number, scratch));
    }
    return true;
  }

  @Override
  void submit(int slot) {
    int at = plan.at(slot);
    emit(request(at));
    if (readsBack) {
      emit(WorkRequest.read(data, plan.at(plan.depth() + slot), plan.length(), remote, at));
    }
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

  private void onCompletion(Completion completion) {
    long nowNs = System.nanoTime();
    awaitsReadBack = readsBack && !awaitsReadBack;
    if (awaitsReadBack || isDone()) {
      return;
    }
    if (plan.verify() && plan.op() == PerfOp.ATOMIC) {
      run.check(completion.previousValue() == completed());
    } else if (plan.verify() && !plan.op().isSend()) {
      plan.pattern().fill(plan.op() == PerfOp.READ ? slot(completed()) : completed(), scratch);
      run.check(Arrays.equals(scratch, data.get(completion.request().offset(), plan.length())));
    }
    complete(nowNs);
  }

  @Override
  void onDone() {
    if (plan.op().isSend()) {
      emit(WorkRequest.sendWithImmediate(data, plan.at(0), 1, 0));
    }
    work.emitComplete(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
