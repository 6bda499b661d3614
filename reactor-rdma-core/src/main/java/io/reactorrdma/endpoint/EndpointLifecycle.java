package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.ConnectionListener;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.keepalive.KeepaliveTimer;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.CmEvent;
import io.reactorrdma.verbs.CompletionStatus;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.RegionSpec;
import io.reactorrdma.verbs.internal.Opcode;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Takes an endpoint from its set-up through the handshake to its close, and passes its connection's
 * completions to its queues. Owned by the endpoint's loop, but any thread may call the methods that
 * return a publisher or a future.
 */
final class EndpointLifecycle {
  private static final int REMEMBERED_EVENTS = 16;

  private final RdmaEndpoint endpoint;
  private final RcConnection connection;
  private final boolean passive;
  private volatile byte[] acceptData = {};
  private final WorkQueues queues;
  private final KeepaliveTimer keepalive;
  private final boolean probes;
  private final Sinks.Many<CmEvent> events =
      Sinks.unsafe().many().replay().limit(REMEMBERED_EVENTS);
  private final CompletableFuture<RdmaEndpoint> ready;
  private final CompletableFuture<RdmaEndpoint> established = new CompletableFuture<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  private EndpointLifecycle(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      EndpointPlan plan,
      boolean passive,
      CompletableFuture<RdmaEndpoint> ready) {
    RdmaSettings settings = plan.settings();
    this.connection = new RcConnection(loop, provider, remote, settings, plan, new Listener());
    this.passive = passive;
    this.queues = new WorkQueues(connection, settings.queueDepth());
    this.keepalive = new KeepaliveTimer(connection, settings, new EndpointProbes(queues));
    // On shm the sender does the peer's part, so a probe tells nothing; the socket tells at once.
    this.probes =
        !provider.name().equals(RdmaProvider.shm().name()) && !settings.keepalive().isZero();
    this.ready = ready;
    this.endpoint = new RdmaEndpoint(this, queues, new Registrations(queues, plan.sharing()));
  }

  static Mono<RdmaEndpoint> open(
      EventLoop loop,
      VerbsProvider provider,
      InetSocketAddress remote,
      EndpointPlan plan,
      boolean passive,
      Consumer<RcConnection> start) {
    return Handoff.of(
        Signals.on(loop),
        () -> {
          CompletableFuture<RdmaEndpoint> ready = new CompletableFuture<>();
          Runnable create =
              () -> {
                if (loop.isShutdown()) { // Its last tasks run after its shutdown hooks.
                  ready.completeExceptionally(new RdmaException("The event loop has shut down"));
                  return;
                }
                EndpointLifecycle lifecycle =
                    new EndpointLifecycle(loop, provider, remote, plan, passive, ready);
                start.accept(lifecycle.connection);
                ready.whenComplete(
                    (value, failure) -> {
                      if (failure != null) {
                        lifecycle.release();
                      }
                    });
              };
          if (!Loops.offer(loop, create)) {
            ready.completeExceptionally(new RdmaException("The event loop has shut down"));
          }
          return ready;
        },
        ready -> {
          if (!ready.cancel(false)) {
            ready.thenAccept(opened -> opened.lifecycle.release());
          }
        });
  }

  Mono<RdmaEndpoint> handshake(boolean accepting, byte[] privateData, int limit) {
    if (accepting != passive) {
      throw new IllegalStateException(
          passive
              ? "This endpoint answers a request: use accept"
              : "There is no request: use connect");
    }
    byte[] data = checkedCopy(privateData, limit);
    return Handoff.of(
        queues.signals,
        () -> {
          CompletableFuture<RdmaEndpoint> result = new CompletableFuture<>();
          if (!Loops.offer(connection.loop(), () -> handshake(data, result))) {
            result.completeExceptionally(new RdmaException("The event loop has shut down"));
          }
          return result;
        },
        result -> release());
  }

  static byte[] checkedCopy(byte[] privateData, int limit) {
    if (privateData.length > limit) {
      throw new IllegalArgumentException(
          "Private data can have at most %d bytes here, not %d"
              .formatted(limit, privateData.length));
    }
    return privateData.clone();
  }

  private void handshake(byte[] privateData, CompletableFuture<RdmaEndpoint> result) {
    if (!connection.handshake(privateData) && !connection.isEnding()) {
      result.completeExceptionally(new IllegalStateException("An endpoint connects only once"));
      return;
    }
    established.whenComplete(
        (unused, failure) -> {
          if (failure != null) {
            release().thenRun(() -> result.completeExceptionally(failure));
          } else if (connection.isEnding()) {
            result.completeExceptionally(new RdmaException("The connection is closed"));
          } else {
            result.complete(endpoint);
          }
        });
  }

  Flux<CmEvent> events() {
    return events
        .asFlux()
        .hide()
        .publishOn(Schedulers.fromExecutor(queues.signals::emit), REMEMBERED_EVENTS);
  }

  byte[] acceptData() {
    return acceptData.clone();
  }

  CompletableFuture<?> release() {
    Loops.offer(
        connection.loop(),
        () -> {
          connection.end(null);
          queues.onUserClose();
        });
    return closed.thenCompose(unused -> connection.registrar().closeLeases());
  }

  private final class Listener implements ConnectionListener {
    @Override
    public void onEvent(CmEvent event) {
      events.tryEmitNext(event);
    }

    @Override
    public void onReady() {
      connection.then(
          connection
              .registrar()
              .allocate(
                  RegionSpec.of(
                      (long) queues.depth * Long.BYTES,
                      connection.capabilities().rightToReadInto())),
          words -> {
            queues.sends.useWords(words.region());
            ready.complete(endpoint);
          });
    }

    @Override
    public void onEstablished(CmEvent event) {
      acceptData = event.privateData();
      queues.post();
      if (!connection.isEnding()) { // Otherwise that post failed, and the close will say why.
        if (probes) {
          keepalive.start();
        }
        established.complete(endpoint);
      }
    }

    @Override
    public void onSend(int tag, CompletionStatus status) {
      keepalive.confirmed();
      queues.onSend(tag, status);
    }

    @Override
    public void onReceive(
        int tag, CompletionStatus status, Opcode arrival, int length, int immediate) {
      queues.onReceive(status, arrival, length, immediate);
    }

    @Override
    public void afterCompletions() {
      queues.report();
    }

    @Override
    public void onDrained(@Nullable IOException cause) {
      keepalive.stop();
      queues.report();
    }

    @Override
    public void onClosed(@Nullable IOException cause) {
      queues.close(cause);
      if (cause == null) {
        events.tryEmitComplete();
      } else {
        events.tryEmitError(cause);
      }
      IOException failure = cause == null ? new RdmaException("The endpoint is closed") : cause;
      closed.complete(null);
      ready.completeExceptionally(failure);
      established.completeExceptionally(failure);
    }
  }
}
