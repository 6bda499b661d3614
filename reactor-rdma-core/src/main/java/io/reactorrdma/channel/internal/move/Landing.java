package io.reactorrdma.channel.internal.move;

import io.reactorrdma.channel.internal.Ticket;
import io.reactorrdma.channel.internal.bulk.LaneTokens;
import io.reactorrdma.connection.internal.Acceptor;
import io.reactorrdma.connection.internal.PendingRequest;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A listener that takes legs and their bulk lanes, and nothing without a token. The servers of a
 * process share it, whatever addresses they are bound to. It has a free port of its own, and is
 * open while any stream that has been offered it is. Thread-safe.
 */
public final class Landing {
  static final String UNKNOWN_TOKEN = "no connection awaits this token";

  private record Key(RdmaProvider provider, InetAddress address, int trafficClass) {}

  /** Guarded by itself, as each landing's users are. */
  private static final Map<Key, Landing> OPEN = new HashMap<>();

  /** At most one entry for each stream. */
  private static final Map<Ticket, Consumer<PendingRequest>> TOKENS = new ConcurrentHashMap<>();

  private final Key key;
  private final CompletableFuture<Acceptor> acceptor;
  private int users;

  private Landing(Key key) {
    this.key = key;
    this.acceptor =
        Acceptor.bind(
            new InetSocketAddress(key.address(), 0),
            RdmaSettings.defaults()
                .withProvider(key.provider())
                .withTrafficClass(key.trafficClass()),
            Landing::handlerOf,
            request -> request.reject("this port takes only connections that move from TCP"));
  }

  /** Returns the landing at an address, which the caller must {@link #leave} once. */
  static Landing join(RdmaProvider provider, InetAddress address, RdmaSettings settings) {
    synchronized (OPEN) {
      Landing landing =
          OPEN.computeIfAbsent(new Key(provider, address, settings.trafficClass()), Landing::new);
      if (landing.users++ == 0) {
        landing.acceptor.whenComplete((bound, failure) -> landing.watch(bound));
      }
      return landing;
    }
  }

  private void watch(@Nullable Acceptor bound) {
    if (bound == null) {
      close();
    } else {
      bound.onLost(cause -> close());
      bound.onShutdown(this::close);
    }
  }

  CompletableFuture<Integer> port() {
    return acceptor.thenApply(bound -> bound.localAddress().getPort());
  }

  void leave() {
    synchronized (OPEN) {
      if (--users == 0) {
        close();
      }
    }
  }

  private void close() {
    synchronized (OPEN) {
      OPEN.remove(key, this);
    }
    acceptor.thenAccept(Acceptor::close);
  }

  /** The handler is called at most once, on a control thread, and must answer the request. */
  static void issue(Ticket token, Consumer<PendingRequest> handler) {
    TOKENS.put(token, handler);
  }

  static void withdraw(Ticket token) {
    TOKENS.remove(token);
  }

  /** Control thread: returns who takes a request for a leg or a lane, or null for any other. */
  public static @Nullable Consumer<PendingRequest> handlerOf(byte[] privateData) {
    Ticket token = Ticket.in(privateData);
    if (token == null) {
      return LaneTokens.handlerOf(privateData);
    }
    Consumer<PendingRequest> handler = TOKENS.remove(token);
    return handler != null ? handler : Landing::refuse;
  }

  static void refuse(PendingRequest request) {
    request.reject(UNKNOWN_TOKEN);
  }
}
