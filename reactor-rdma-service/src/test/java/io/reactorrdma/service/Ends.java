package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NoSuchElementException;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.netty.DisposableServer;

/** Starts servers and clients, and stops them when the test ends. */
final class Ends implements AfterEachCallback {
  static final RespServices SERVICES =
      RespServices.create()
          .codec(JsonCodec.create())
          .blocking(method -> method.getName().equals("sleep"))
          .onError(
              NoSuchElementException.class,
              error -> new RespException("NOTFOUND " + error.getMessage()));

  private final Deque<Runnable> toStop = new ArrayDeque<>();

  static RespHandler.Builder handler(QuoteDesk desk) {
    return RespHandler.builder().include(SERVICES.serve(Quotes.class, desk));
  }

  DisposableServer serve(RdmaServer transport, RespHandler.Builder handler) {
    DisposableServer server = transport.handle(handler.build()).bindNow(PATIENCE);
    toStop.push(() -> server.disposeNow(PATIENCE));
    return server;
  }

  RespClient connect(RespClient.Builder builder) {
    RespClient client = builder.build();
    toStop.push(client::dispose);
    return client;
  }

  /** Serves a handler on shared memory, and returns a client of it. */
  RespClient serveAndConnect(RespHandler.Builder handler) {
    int port = serve(RdmaServer.create(), handler).port();
    return connect(RespClient.builder(RdmaClient.create().port(port)).timeout(PATIENCE));
  }

  /** Serves one interface, and returns a client that calls it as another. */
  <S, C> C connect(RespServices services, Class<S> served, S implementation, Class<C> called) {
    return services.client(
        called,
        serveAndConnect(RespHandler.builder().include(services.serve(served, implementation))));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    while (!toStop.isEmpty()) {
      toStop.pop().run();
    }
  }
}
