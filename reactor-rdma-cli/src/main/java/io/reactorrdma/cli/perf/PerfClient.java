package io.reactorrdma.cli.perf;

import io.reactorrdma.cli.options.Usage;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.ConnectionRejectedException;
import io.reactorrdma.endpoint.MemoryRegion;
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

  private final PerfPlan plan;
  private final InetSocketAddress server;
  private final @Nullable InetSocketAddress source;
  private final Duration wait;
  private final PerfTally tally;
  private final List<Mono<Void>> closers = new ArrayList<>();
  private String provider = "";
  private String fabric = "";

  PerfClient(
      PerfPlan plan,
      PerfSpan span,
      InetSocketAddress server,
      @Nullable InetSocketAddress source,
      Duration wait) {
    this.plan = plan;
    this.tally = new PerfTally(span);
    this.server = server;
    this.source = source;
    this.wait = wait;
  }

  /** Throws if it cannot connect. A failure after that is part of the report. */
  PerfReport run(int connections, Consumer<String> progress) throws InterruptedException {
    List<PerfLoad> loads = new ArrayList<>();
    loads.add(firstLoad());
    while (loads.size() < connections) {
      loads.add(plan.op() == PerfOp.STREAM ? streamLoad() : verbsLoad());
    }
    PerfSpan span = tally.span;
    long total = span.count() * connections;
    String work =
        span.isTimed() ? "for " + span.duration().toMillis() + " ms" : total + " operations";
    progress.accept("Connected over %s; running %s".formatted(fabric, work));
    long startNs = System.nanoTime() + span.warmUp().toNanos();
    tally.measureFromNs = startNs;
    CompletableFuture<Long> end =
        Mono.when(loads.stream().map(PerfLoad::run).toList())
            .then(Mono.fromSupplier(System::nanoTime))
            .toFuture();
    String error = watch(end, total, progress);
    long endNs = error == null ? end.join() : System.nanoTime();
    end.cancel(false);
    return new PerfReport(
        plan, connections, provider, fabric, tally, Math.max(1, endNs - startNs), error);
  }

  /** Returns why the run failed, or null. */
  private @Nullable String watch(CompletableFuture<Long> end, long total, Consumer<String> progress)
      throws InterruptedException {
    long limitSeconds = Math.max(PATIENCE.toSeconds(), wait.toSeconds());
    long seen = 0;
    for (long idleSeconds = 0; idleSeconds < limitSeconds; ) {
      try {
        end.get(1, TimeUnit.SECONDS);
        return null;
      } catch (ExecutionException e) {
        return Doctor.describe(Objects.requireNonNullElse(e.getCause(), e));
      } catch (TimeoutException stillRunning) {
        long done = tally.completed();
        long all = done + tally.unmeasured.sum();
        idleSeconds = all == seen ? idleSeconds + 1 : 0;
        seen = all;
        progress.accept("[%s] %s".formatted(fabric, progress(done, total)));
      }
    }
    return "Nothing completed for " + limitSeconds + " s; check the server, or raise --wait";
  }

  private String progress(long done, long total) {
    if (System.nanoTime() - tally.measureFromNs < 0) {
      return "warming up";
    }
    return tally.span.isTimed()
        ? done + " so far"
        : "%d of %d (%d%%)".formatted(done, total, done * 100 / total);
  }

  private PerfLoad firstLoad() throws InterruptedException {
    long startNs = System.nanoTime();
    while (true) {
      try {
        return plan.op() == PerfOp.STREAM ? streamLoad() : verbsLoad();
      } catch (RuntimeException e) {
        Throwable cause = Exceptions.unwrap(e);
        boolean absent =
            cause instanceof ConnectException && !(cause instanceof ConnectionRejectedException);
        if (!absent || System.nanoTime() - startNs >= wait.toNanos()) {
          throw e;
        }
        close();
        Thread.sleep(RETRY_MS);
      }
    }
  }

  private PerfLoad verbsLoad() {
    long startNs = System.nanoTime();
    RdmaEndpoint endpoint = resolve();
    Usage.require(
        !plan.op().isSend() || endpoint.supports(DeviceFeature.SEND_WITH_IMMEDIATE),
        "The "
            + fabric
            + " has no send with immediate, which --op "
            + plan.op()
            + " needs; use --op stream, write or read");
    MemoryRegion data = await(endpoint.register(PerfVerbsLoad.dataSpec(plan, endpoint)));
    MemoryRegion inbox = await(endpoint.register(PerfVerbsLoad.inboxSpec(plan)));
    long connectNs = System.nanoTime();
    await(endpoint.connect(plan.toBytes()));
    long addressNs = timeOf(endpoint, CmEventType.ADDRESS_RESOLVED);
    PerfTally.add(tally.address, addressNs - startNs);
    PerfTally.add(tally.route, timeOf(endpoint, CmEventType.ROUTE_RESOLVED) - addressNs);
    PerfTally.add(tally.connect, timeOf(endpoint, CmEventType.ESTABLISHED) - connectNs);
    return new PerfVerbsLoad(endpoint, data, inbox, plan, tally);
  }

  private PerfLoad streamLoad() {
    RdmaEndpoint asking = resolve();
    int port = ByteBuffer.wrap(await(asking.connect(plan.toBytes())).acceptData()).getInt();
    asking.close().block(PATIENCE);
    RdmaClient client =
        RdmaClient.create().remoteAddress(() -> new InetSocketAddress(server.getAddress(), port));
    InetSocketAddress local = source;
    if (local != null) {
      client = client.bindAddress(() -> local);
    }
    long startNs = System.nanoTime();
    Connection connection = client.connectNow();
    PerfTally.add(tally.connect, System.nanoTime() - startNs);
    closers.add(Mono.fromRunnable(connection::dispose).then(connection.onDispose()));
    return new PerfStreamLoad(connection, plan, tally);
  }

  private RdmaEndpoint resolve() {
    RdmaEndpoints endpoints =
        RdmaEndpoints.create()
            .settings(settings -> settings.withQueueDepth(PerfVerbsLoad.queueDepth(plan)));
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
  private static <T> T await(Mono<T> step) {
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
