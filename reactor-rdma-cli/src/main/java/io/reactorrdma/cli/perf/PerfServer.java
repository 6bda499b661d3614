package io.reactorrdma.cli.perf;

import io.netty.util.NetUtil;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.ConnectRequest;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.verbs.RegionSpec.Backing;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;

/** Answers clients of {@code perf}, within a budget of memory. Thread-safe. */
final class PerfServer implements AutoCloseable {
  static final int MAX_CONNECTIONS = 4096;
  private static final int HUGE_PAGE = 2 << 20;
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final RdmaListener listener;
  private final DisposableServer echo;
  private final long maxMemory;
  private final Consumer<String> log;
  private final AtomicLong used = new AtomicLong();
  private final CompletableFuture<?> ended;

  /** Listens. {@code log} is told of each client that fails, off the event loops. */
  PerfServer(InetSocketAddress address, long maxMemory, Consumer<String> log) {
    this.maxMemory = maxMemory;
    this.log = log;
    RdmaSettings limits = RdmaSettings.defaults().withMaxConnections(MAX_CONNECTIONS);
    RdmaEndpoints endpoints =
        RdmaEndpoints.create().settings(defaults -> limits.withQueueDepth(PerfPlan.MAX_DEPTH));
    listener = Objects.requireNonNull(endpoints.listen(address).block(PATIENCE));
    try {
      // A channel has a handshake of its own, so streams need a second port.
      echo =
          RdmaServer.create()
              .bindAddress(() -> new InetSocketAddress(address.getAddress(), 0))
              .settings(defaults -> limits.withPinnedBudget(maxMemory))
              .handle((in, out) -> out.send(in.receive().retain()))
              .bindNow(PATIENCE);
    } catch (RuntimeException e) {
      listener.close().block(PATIENCE);
      throw e;
    }
    ended = listener.requests().flatMap(this::answerOrReport, MAX_CONNECTIONS).then().toFuture();
  }

  RdmaListener listener() {
    return listener;
  }

  /**
   * Waits until it has been closed and its clients have left, or throws if the listener is lost.
   */
  void await() {
    Mono.fromFuture(ended).block();
  }

  private Mono<Void> answerOrReport(ConnectRequest request) {
    String client = "Client " + NetUtil.toSocketAddressString(request.remoteAddress()) + ": ";
    return Mono.defer(() -> answer(request))
        .onErrorResume(
            failure ->
                Mono.<Void>fromRunnable(() -> log.accept(client + Doctor.describe(failure)))
                    .subscribeOn(Schedulers.boundedElastic()));
  }

  private Mono<Void> answer(ConnectRequest request) {
    PerfPlan plan;
    try {
      plan = PerfPlan.fromBytes(request.privateData());
    } catch (IllegalArgumentException e) {
      return refuse(request, e);
    }
    long cost = cost(plan);
    if (used.addAndGet(cost) > maxMemory) {
      used.addAndGet(-cost);
      return refuse(
          request,
          new IOException(
              "The server's --maxmemory of %d bytes cannot fit %d more; raise it, or lower --size, --depth or --connections"
                  .formatted(maxMemory, cost)));
    }
    return Mono.usingWhen(
            request.prepare(),
            endpoint -> serve(endpoint, plan).then(endpoint.events().then()),
            RdmaEndpoint::close)
        .doFinally(signal -> used.addAndGet(-cost));
  }

  /** Counted here, as the library's own budget leaves out memory that is paged on demand. */
  private static long cost(PerfPlan plan) {
    if (plan.op() == PerfOp.STREAM) {
      return 0;
    }
    long rounding = plan.backing() == Backing.HUGE_PAGES ? HUGE_PAGE : 0;
    return (long) PerfResponder.slots(plan) * plan.stride() + plan.align() + rounding;
  }

  private Mono<Void> serve(RdmaEndpoint endpoint, PerfPlan plan) {
    if (plan.op() == PerfOp.STREAM) {
      return endpoint.accept(ByteBuffer.allocate(Integer.BYTES).putInt(echo.port()).array()).then();
    }
    return PerfResponder.prepare(endpoint, plan).flatMap(PerfResponder::run);
  }

  private static Mono<Void> refuse(ConnectRequest request, Exception reason) {
    return request.reject(Doctor.describe(reason)).then(Mono.error(reason));
  }

  @Override
  public void close() {
    listener.close().block(PATIENCE);
    // An echo ends only when its client leaves.
    echo.disposeNow(Duration.ofSeconds(1));
  }
}
