package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.reactorrdma.endpoint.internal.connection.Acceptor;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import io.reactorrdma.verbs.internal.LoopShutdownHook;
import io.reactorrdma.verbs.internal.Loops;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A listening address. Thread-safe. */
public final class RdmaListener {
  private final Acceptor acceptor;
  private final EventLoop loop;
  private final Sinks.Many<ConnectRequest> requests;
  private final Runnable cancelShutdownHook;

  private RdmaListener(Acceptor acceptor, EventLoop loop, Sinks.Many<ConnectRequest> requests) {
    this.acceptor = acceptor;
    this.loop = loop;
    this.requests = requests;
    this.cancelShutdownHook =
        LoopShutdownHook.add(
            loop,
            () -> {
              endRequests();
              acceptor.close();
            });
    acceptor.onShutdown(this::stop);
    acceptor.onLost(
        cause -> {
          Loops.offer(loop, () -> requests.tryEmitError(cause));
          stop();
        });
  }

  static Mono<RdmaListener> bind(
      InetSocketAddress address, RdmaSettings settings, EventLoopGroup loops) {
    return Handoff.of(
        () -> {
          EventLoop loop = loops.next();
          // The acceptor bounds the live requests, and the others are dropped as new ones come.
          Queue<ConnectRequest> waiting = new ConcurrentLinkedQueue<>();
          Sinks.Many<ConnectRequest> requests =
              Sinks.unsafe().many().unicast().onBackpressureBuffer(waiting);
          CompletableFuture<RdmaListener> result = new CompletableFuture<>();
          Acceptor.bind(
                  address,
                  settings,
                  incoming -> {
                    waiting.removeIf(ConnectRequest::isAnswered);
                    emit(loop, requests, new ConnectRequest(incoming, settings, loops));
                  })
              .whenComplete(
                  (acceptor, failure) -> {
                    if (failure != null) {
                      result.completeExceptionally(failure);
                      return;
                    }
                    Runnable open = () -> open(acceptor, loop, requests, result);
                    if (!Loops.offer(loop, open)) {
                      open.run();
                    }
                  });
          return result;
        },
        result -> result.thenAccept(RdmaListener::stop));
  }

  private static void open(
      Acceptor acceptor,
      EventLoop loop,
      Sinks.Many<ConnectRequest> requests,
      CompletableFuture<RdmaListener> result) {
    if (loop.isShutdown()) { // Even on the loop: its last tasks run after its shutdown hooks.
      acceptor.close();
      result.completeExceptionally(new RdmaException("The event loop has shut down"));
    } else {
      result.complete(new RdmaListener(acceptor, loop, requests));
    }
  }

  private static void emit(
      EventLoop loop, Sinks.Many<ConnectRequest> requests, ConnectRequest request) {
    Runnable emit =
        () -> {
          if (requests.tryEmitNext(request).isFailure()) {
            request.drop();
          }
        };
    if (!Loops.offer(loop, emit)) {
      request.drop();
    }
  }

  /**
   * Returns the connection requests, for one subscriber. Without demand they wait, up to the
   * backlog. It completes when the listener is closed, and cancelling it closes the listener.
   */
  public Flux<ConnectRequest> requests() {
    return requests
        .asFlux()
        .onTerminateDetach()
        .filter(request -> !request.isAnswered())
        // After the cancel has gone up, so that the close is not signalled to one who has left.
        .doFinally(signal -> stop())
        .doOnDiscard(ConnectRequest.class, ConnectRequest::drop);
  }

  /** Returns the address, with the real port if 0 was asked for. */
  public InetSocketAddress localAddress() {
    return acceptor.localAddress();
  }

  /** Returns the providers on which it listens. */
  public List<RdmaProvider> providers() {
    return acceptor.providers();
  }

  /**
   * Stops listening when subscribed to, rejects the requests that still wait, and completes when
   * the port is free. Endpoints already accepted go on. It may be subscribed to again, and
   * cancelling does not stop the close.
   */
  public Mono<Void> close() {
    return Mono.fromFuture(this::stop, true);
  }

  private CompletableFuture<Void> stop() {
    Loops.offer(loop, this::endRequests);
    return acceptor.close();
  }

  private void endRequests() {
    cancelShutdownHook.run();
    requests.tryEmitComplete();
    // If nobody has subscribed, this takes the requests that still wait, to turn them away.
    requests.asFlux().subscribe(ConnectRequest::drop, alreadyTaken -> {});
  }
}
