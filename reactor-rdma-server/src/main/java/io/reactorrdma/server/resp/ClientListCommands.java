package io.reactorrdma.server.resp;

import io.netty.util.NetUtil;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built-in {@code CLIENT LIST} and {@code CLIENT INFO}. Thread-safe. */
final class ClientListCommands implements CommandSet {
  private final Clients clients;

  ClientListCommands(Clients clients) {
    this.clients = clients;
  }

  @Override
  public void addTo(RespHandler.Builder builder) {
    builder
        .immediate("CLIENT LIST", -2, this::clientList)
        .immediate("CLIENT INFO", 2, request -> RespValue.verbatim(describe(request.session())));
  }

  private RespValue clientList(Request request) {
    Predicate<Session> filter = clientFilter(request);
    StringBuilder lines = new StringBuilder();
    for (RespConnection connection : clients.list()) {
      if (filter.test(connection.session)) {
        lines.append(describe(connection.session));
      }
    }
    return RespValue.verbatim(lines.toString());
  }

  private static Predicate<Session> clientFilter(Request request) {
    if (request.size() == 2) {
      return session -> true;
    } else if (request.size() > 3 && request.is(2, "ID")) {
      long[] ids =
          IntStream.range(3, request.size()).mapToLong(request::integer).sorted().toArray();
      return session -> Arrays.binarySearch(ids, session.id()) >= 0;
    } else if (request.size() != 4 || !request.is(2, "TYPE")) {
      throw RespException.syntaxError();
    } else if (request.is(3, "normal") || request.is(3, "pubsub")) {
      return session -> session.subscribed == request.is(3, "pubsub");
    } else if (Stream.of("master", "primary", "replica", "slave").anyMatch(t -> request.is(3, t))) {
      return session -> false;
    }
    throw new RespException("ERR Unknown client type '" + request.printable(3) + "'");
  }

  private static String describe(Session session) {
    long nowMs = System.currentTimeMillis();
    return String.join(
        " ",
        "id=" + session.id(),
        "addr=" + address(session.owner.channel.remoteAddress()),
        "laddr=" + address(session.owner.channel.localAddress()),
        "name=" + session.name(),
        "age=" + (nowMs - session.connectedMs) / 1000,
        "idle=" + (nowMs - session.lastActiveMs) / 1000,
        "flags=" + (session.subscribed ? "P" : "N"),
        "db=" + session.database(),
        "tot-mem=" + session.owner.account.held(),
        "cmd=" + (session.lastCommand.isEmpty() ? "NULL" : session.lastCommand),
        "user=" + Text.printable(session.user()).replace(' ', '_'),
        "resp=" + session.version().number(),
        "lib-name=" + session.libraryName,
        "lib-ver=" + session.libraryVersion + "\n");
  }

  private static String address(@Nullable SocketAddress address) {
    return address instanceof InetSocketAddress inet ? NetUtil.toSocketAddressString(inet) : "?:0";
  }
}
