package io.reactorrdma.endpoint;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.connection.internal.Providers;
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
  private final RequestStream requests;
  private final Runnable cancelShutdownHook;

  private RdmaListener(Acceptor acceptor, EventLoop loop, RequestStream requests) {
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

  static Mono<RdmaListener> bind(
      InetSocketAddress address, EndpointPlan plan, EventLoopGroup loops) {
    EventLoop loop = loops.next();
    Signals signals = Signals.on(loop);
    return Handoff.of(
        signals,
        () -> {
          RequestStream requests = new RequestStream(loop);
          CompletableFuture<RdmaListener> result = new CompletableFuture<>();
          Acceptor.bind(
                  Providers.checked(address),
                  plan.settings(),
                  incoming -> {
                    ConnectRequest request = new ConnectRequest(incoming, plan, loops, signals);
                    if (!Loops.offer(loop, () -> requests.add(request))) {
                      request.drop();
                    }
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
      RequestStream requests,
      CompletableFuture<RdmaListener> result) {
    if (loop.isShutdown()) { // Even on the loop: its last tasks run after its shutdown hooks.
      acceptor.close();
      result.completeExceptionally(new RdmaException("The event loop has shut down"));
    } else {
      result.complete(new RdmaListener(acceptor, loop, requests));
    }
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
