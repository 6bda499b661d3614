package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.endpoint.internal.RequestStream;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.internal.loop.LoopShutdownHook;
import io.reactorrdma.internal.loop.Loops;
import io.reactorrdma.verbs.RdmaException;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A listening address. It is thread-safe. Its publishers signal on its event loop, or on Netty's
 * global executor once that loop is shutting down.
 */
public final class RdmaListener {
  private final Acceptor acceptor;
  private final EventLoop loop;
  private final RequestStream<ConnectRequest> requests;
  private final Runnable cancelShutdownHook;

  private RdmaListener(Acceptor acceptor, EventLoop loop, RequestStream<ConnectRequest> requests) {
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
    requests.onCancel(this::stop);
    acceptor.onLost(
        cause -> {
          Loops.offer(loop, () -> requests.end(cause));
          stop();
        });
  }

  /** Listens on {@code loop}, and leaves the making of endpoints to {@code endpoints}. */
  static CompletableFuture<RdmaListener> bind(
      InetSocketAddress address, RdmaSettings settings, EventLoop loop, RdmaEndpoints endpoints) {
    RequestStream<ConnectRequest> requests =
        new RequestStream<>(loop, incoming -> new ConnectRequest(incoming, endpoints, loop));
    return Acceptor.bind(address, settings, privateData -> null, requests::offer)
        .thenCompose(acceptor -> open(acceptor, loop, requests));
  }

  private static CompletableFuture<RdmaListener> open(
      Acceptor acceptor, EventLoop loop, RequestStream<ConnectRequest> requests) {
    return Handoff.<RdmaListener>onLoop(
            loop, result -> result.complete(new RdmaListener(acceptor, loop, requests)))
        .whenComplete(
            (listener, failure) -> {
              if (failure != null) {
                acceptor.close();
              }
            });
  }

  /**
   * Returns the connection requests, for one subscriber. Without demand they wait, up to the
   * backlog. It completes when the listener is closed, and fails with an {@link RdmaException} if
   * the device is removed.
   *
   * <p>Cancelling closes the listener, rejects the requests that wait, and passes them to the
   * discard hook. An error in a {@code flatMap} cancels too, so to keep serving, handle errors
   * inside it. A request that an operator drops is rejected after the connect timeout.
   *
   * <p>A second subscriber gets an {@link IllegalStateException}, and the first goes on. Once the
   * listener has closed, further subscribers complete, which ends a {@code retry()}; after 64 of
   * them they fail, which ends a {@code repeat()}.
   */
  public Flux<ConnectRequest> requests() {
    return Flux.from(requests);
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
    return Handoff.ofAction(Signals.on(loop), this::stop);
  }

  CompletableFuture<Void> stop() {
    Loops.offer(loop, this::endRequests);
    return acceptor.close();
  }

  private void endRequests() {
    cancelShutdownHook.run();
    requests.end(null);
  }
}
