package io.reactorrdma.cli.perf;

import io.reactorrdma.endpoint.Completion;
import io.reactorrdma.endpoint.MemoryRegion;
import io.reactorrdma.endpoint.MemoryWindow;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RemoteRegion;
import io.reactorrdma.endpoint.WorkRequest;
import io.reactorrdma.verbs.Access;
import java.io.IOException;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The server's side of one connection of {@code perf}. Owned by the endpoint's loop. */
final class PerfResponder {
  private static final int SPARE_RECEIVE_BYTES = 1 << 20;

  private final RdmaEndpoint endpoint;
  private final PerfPlan plan;
  private final MemoryRegion data;
  private final MemoryRegion control;

  /** Those that the client has yet to invalidate: at most the plan's depth. */
  private final Queue<MemoryWindow> windows = new ConcurrentLinkedQueue<>();

  private long received;
  private long wrong;
  private boolean toldOfEnd;

  private PerfResponder(
      RdmaEndpoint endpoint, PerfPlan plan, MemoryRegion data, MemoryRegion control) {
    this.endpoint = endpoint;
    this.plan = plan;
    this.data = data;
    this.control = control;
  }

  /** A send that finds no receive is retried only after a pause, so sends get spare slots. */
  static int slots(PerfPlan plan) {
    int spare = Math.min(PerfPlan.MAX_DEPTH, SPARE_RECEIVE_BYTES / plan.stride());
    return plan.op().isSend() ? Math.max(plan.depth(), spare) : plan.depth();
  }

  /** Registers what the plan needs. */
  static Mono<PerfResponder> prepare(RdmaEndpoint endpoint, PerfPlan plan) {
    Access change = plan.op() == PerfOp.ATOMIC ? Access.REMOTE_ATOMIC : Access.REMOTE_WRITE;
    // Not every device has windows, so only the operation that needs them asks.
    Access right = plan.op() == PerfOp.SEND_INVALIDATE ? Access.WINDOWS : Access.LOCAL_WRITE;
    return endpoint
        .register(plan.region(slots(plan), Access.REMOTE_READ, change))
        .zipWhen(
            data -> endpoint.register(RemoteRegion.BYTES, right),
            (data, control) -> new PerfResponder(endpoint, plan, data, control))
        .delayUntil(
            responder ->
                Mono.fromRunnable(responder::fill).subscribeOn(Schedulers.boundedElastic()));
  }

  private void fill() {
    if (plan.op() == PerfOp.READ || plan.op() == PerfOp.WRITE) {
      byte[] bytes = new byte[plan.length()];
      for (int slot = 0; slot < plan.depth(); slot++) {
        data.put(
            plan.at(slot),
            plan.op() == PerfOp.READ
                ? plan.pattern().fill(slot, bytes)
                : plan.pattern().spoil(slot, bytes));
      }
    }
  }

  /** Accepts, and plays its part. For a one-sided operation there is none. */
  Mono<Void> run() {
    Mono<Void> accept = endpoint.accept(data.descriptor().toBytes()).then();
    if (!plan.op().isSend()) {
      return accept;
    }
    int slots = slots(plan);
    Flux<WorkRequest> receives =
        Flux.range(0, slots)
            .repeat()
            .map(slot -> WorkRequest.receive(data, plan.at(slot), plan.length()));
    Flux<Completion> arrivals =
        endpoint
            .completions(receives)
            .takeWhile(this::isOperation)
            .doOnNext(this::check)
            // So that a slot is posted again only after it has been checked.
            .limitRate(slots, 1);
    Mono<Void> work =
        plan.op() == PerfOp.SEND
            ? arrivals.then()
            : Flux.<Object>merge(Flux.range(0, plan.depth()), arrivals)
                .concatMap(turn -> offerWindow())
                .then();
    return Mono.when(work, accept).then(Mono.defer(this::sendVerdict));
  }

  private Mono<Completion> offerWindow() {
    return endpoint
        .bindWindow(control, 0, (int) control.size(), Access.REMOTE_READ)
        .flatMap(
            window -> {
              windows.add(window);
              control.put(0, window.descriptor().toBytes());
              return endpoint.execute(WorkRequest.send(control, 0, RemoteRegion.BYTES));
            });
  }

  private boolean isOperation(Completion arrival) {
    toldOfEnd = arrival.immediate().isPresent();
    return !toldOfEnd;
  }

  private void check(Completion arrival) {
    boolean right = arrival.length() == plan.length();
    if (plan.op() == PerfOp.SEND_INVALIDATE) {
      try (MemoryWindow window = windows.poll()) {
        right &=
            window != null
                && arrival.invalidatedKey().stream()
                    .anyMatch(key -> key == window.descriptor().key());
      }
    }
    if (plan.verify()) {
      right &=
          Arrays.equals(
              data.get(arrival.request().offset(), plan.length()),
              plan.pattern().fill(received, new byte[plan.length()]));
    }
    received++;
    wrong += right ? 0 : 1;
  }

  private Mono<Void> sendVerdict() {
    if (!toldOfEnd) {
      return Mono.error(new IOException("It left after " + received + " sends"));
    }
    int verdict = (int) Math.min(wrong, Integer.MAX_VALUE);
    // A client that has its verdict may disconnect before the send is acknowledged.
    return endpoint
        .execute(WorkRequest.sendWithImmediate(control, 0, 1, verdict))
        .onErrorComplete()
        .then();
  }
}
