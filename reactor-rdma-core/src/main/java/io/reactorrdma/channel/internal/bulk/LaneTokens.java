package io.reactorrdma.channel.internal.bulk;

import io.reactorrdma.connection.internal.PendingRequest;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the request that opens a rail to the connection that it belongs to. Only a client that was
 * told the connection's random token, and has one of the IP addresses that it listed, gets there.
 * Thread-safe.
 */
public final class LaneTokens {
  private record Holder(List<InetAddress> client, Consumer<PendingRequest> handler) {}

  /** At most one entry for each connection. */
  private static final Map<Long, Holder> ISSUED = new ConcurrentHashMap<>();

  private LaneTokens() {}

  /** Returns a token, which is never 0. It may read from the system, so not on an event loop. */
  static long draw() {
    return new SecureRandom().nextLong() | 1;
  }

  /** The handler is called on a control thread, and must answer the request. */
  static void issue(long token, List<InetAddress> client, Consumer<PendingRequest> handler) {
    ISSUED.put(token, new Holder(client, handler));
  }

  static void withdraw(long token) {
    ISSUED.remove(token);
  }

  /** Control thread: returns who takes this request, or null if it is not for a lane. */
  public static @Nullable Consumer<PendingRequest> handlerOf(byte[] privateData) {
    LaneHello hello = LaneHello.decode(privateData);
    return hello == null
        ? null
        : request -> {
          Holder holder = ISSUED.get(hello.token());
          if (holder != null && holder.client().contains(request.remoteAddress().getAddress())) {
            holder.handler().accept(request);
          } else {
            request.reject("no connection awaits this bulk lane");
          }
        };
  }
}
