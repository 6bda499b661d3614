package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.common.Usage;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.verbs.CmEventType;
import io.reactorrdma.verbs.DeviceFeature;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/**
 * One run of {@code perf}: connects, drives the loads and watches them. Owned by the calling
 * thread, which it blocks.
 */
final class PerfClient implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final long RETRY_MS = 200;

  private final PerfOptions options;
  private final PerfRun run;
  private final InetSocketAddress server;
  private final @Nullable InetSocketAddress source;
  private final List<Mono<Void>> closers = new ArrayList<>();
  private String provider = "";
  private String fabric = "";

  private PerfClient(PerfOptions options, PerfPlan plan) {
    this.options = options;
    this.run = new PerfRun(options, plan);
    this.server = options.server();
    this.source = options.source == null ? null : Usage.address("--source", options.source, 0);
  }

  /** Throws if it cannot connect. A failure after that is part of the report. */
  static PerfReport run(PerfOptions options, PerfPlan plan, Consumer<String> progress)
      throws InterruptedException {
    try (PerfClient client = new PerfClient(options, plan)) {
      return client.measure(progress);
    }
  }

  private PerfReport measure(Consumer<String> progress) throws InterruptedException {
    List<PerfLoad<?>> loads = new ArrayList<>();
    loads.add(awaitServer());
    while (loads.size() < options.connections) {
      loads.add(connect());
    }
    String work =
        options.duration != null
            ? "for " + options.duration.toMillis() + " ms"
            : run.total() + " operations";
    progress.accept("Connected over %s; running %s".formatted(fabric, work));
    run.measureFromNs = System.nanoTime() + options.warmUp.toNanos();
    CompletableFuture<Long> end =
        Mono.when(loads.stream().map(PerfLoad::start).toList())
            .then(Mono.fromSupplier(run::measuredNs))
            .toFuture();
    String error = watch(end, progress);
    long elapsedNs = error == null ? end.join() : run.measuredNs();
    end.cancel(false);
    return new PerfReport(run, provider, fabric, Math.max(1, elapsedNs) / 1e9, error);
  }

  /** Returns why the run failed, or null. */
  private @Nullable String watch(CompletableFuture<Long> end, Consumer<String> progress)
      throws InterruptedException {
    long limitSeconds = Math.max(PATIENCE.toSeconds(), options.wait.toSeconds());
    long seen = 0;
    for (long idleSeconds = 0; idleSeconds < limitSeconds; ) {
      try {
        end.get(1, TimeUnit.SECONDS);
        return null;
      } catch (ExecutionException e) {
        return Doctor.describe(Objects.requireNonNullElse(e.getCause(), e));
      } catch (TimeoutException stillRunning) {
        long all = run.completed() + run.unmeasured.sum();
        idleSeconds = all == seen ? idleSeconds + 1 : 0;
        seen = all;
        progress.accept("[%s] %s".formatted(fabric, progress()));
      }
    }
    return "Nothing completed for " + limitSeconds + " s; check the server, or raise --wait";
  }

  private String progress() {
    long done = run.completed();
    if (run.measuredNs() < 0) {
      return "warming up";
    }
    return options.duration != null
        ? done + " so far"
        : "%d of %d (%d%%)".formatted(done, run.total(), done * 100 / run.total());
  }

  private PerfLoad<?> awaitServer() throws InterruptedException {
    long startNs = System.nanoTime();
    while (true) {
      try {
        return connect();
      } catch (RuntimeException e) {
        Throwable cause = Exceptions.unwrap(e);
        boolean absent =
            cause instanceof ConnectException && !(cause instanceof ConnectionRejectedException);
        if (!absent || System.nanoTime() - startNs >= options.wait.toNanos()) {
          throw e;
        }
        close();
        Thread.sleep(RETRY_MS);
      }
    }
  }

  private PerfLoad<?> connect() {
    long startNs = System.nanoTime();
    RdmaEndpoint endpoint = resolve();
    if (options.op == PerfOp.STREAM) {
      return connectStream(endpoint);
    }
    Usage.require(
        !options.op.isSend() || endpoint.supports(DeviceFeature.SEND_WITH_IMMEDIATE),
        "The %s has no send with immediate, which --op %s needs; use --op stream, write or read"
            .formatted(fabric, options.op));
    PerfVerbsLoad load = new PerfVerbsLoad(endpoint, run);
    long addressNs = timeOf(endpoint, CmEventType.ADDRESS_RESOLVED);
    run.addStep("address", addressNs - startNs);
    run.addStep("route", timeOf(endpoint, CmEventType.ROUTE_RESOLVED) - addressNs);
    run.addStep("connect", timeOf(endpoint, CmEventType.ESTABLISHED) - load.connectNs);
    return load;
  }

  private PerfStreamLoad connectStream(RdmaEndpoint asking) {
    int port = ByteBuffer.wrap(await(asking.connect(run.plan.toBytes())).acceptData()).getInt();
    asking.close().block(PATIENCE);
    RdmaClient client =
        RdmaClient.create().remoteAddress(() -> new InetSocketAddress(server.getAddress(), port));
    long startNs = System.nanoTime();
    Connection connection =
        (source == null ? client : client.bindAddress(() -> source)).connectNow();
    // A channel does not show its steps, so its whole set-up counts as one.
    run.addStep("connect", System.nanoTime() - startNs);
    closers.add(Mono.fromRunnable(connection::dispose).then(connection.onDispose()));
    return new PerfStreamLoad(connection, run);
  }

  private RdmaEndpoint resolve() {
    RdmaEndpoints endpoints =
        RdmaEndpoints.create().settings(settings -> settings.withQueueDepth(run.plan.queueDepth()));
    RdmaEndpoint endpoint =
        await((source == null ? endpoints : endpoints.source(source)).resolve(server));
    closers.add(endpoint.close());
    if (provider.isEmpty()) {
      provider = endpoint.provider().name();
      fabric =
          endpoint.provider().equals(RdmaProvider.shm())
              ? "shared memory"
              : "RDMA device "
                  + Doctor.deviceOf(endpoint.localAddress().getAddress())
                      .orElse("at " + endpoint.localAddress().getHostString());
    }
    return endpoint;
  }

  private static long timeOf(RdmaEndpoint endpoint, CmEventType type) {
    return await(endpoint.events().filter(event -> event.type() == type).next()).nanoTime();
  }

  /** Waits for longer than the connect timeout, whose error says more. */
  static <T> T await(Mono<T> step) {
    return step.blockOptional(PATIENCE.multipliedBy(2))
        .orElseThrow(
            () -> new IllegalStateException("The connection closed while it was being set up"));
  }

  @Override
  public void close() {
    Mono.when(List.copyOf(closers)).timeout(PATIENCE, Mono.empty()).block();
    closers.clear();
  }
}
