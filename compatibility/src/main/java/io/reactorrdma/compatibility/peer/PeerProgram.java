package io.reactorrdma.compatibility.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.verbs.RdmaProvider;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.netty.Connection;

/**
 * Plays the server or the client as it is told, so that one JVM serves many tests. It reads lines
 * of {@code ID ACTION MODE HOST PORT [ARGUMENT...]}, and answers each with the line {@code ID
 * RESULT}. Owned by the main thread.
 */
public final class PeerProgram {
  private @Nullable RdmaListener listener;
  private @Nullable RespClient kept;
  private @Nullable Connection watched;

  private PeerProgram() {}

  /** Answers until standard input ends. */
  public static void main(String[] arguments) throws IOException {
    PeerProgram peer = new PeerProgram();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<String> words = List.of(line.split(" ", -1));
      Object result;
      try {
        InetSocketAddress address =
            new InetSocketAddress(words.get(3), Integer.parseInt(words.get(4)));
        Mode mode = Mode.valueOf(words.get(2));
        result = peer.act(words.get(1), mode, address, words.subList(5, words.size()));
      } catch (IOException | ClassNotFoundException | RuntimeException | LinkageError e) {
        e.printStackTrace(System.out);
        result = "failed: " + Exceptions.unwrap(e);
      }
      System.out.println(words.get(0) + " " + result);
    }
  }

  private Object act(String action, Mode mode, InetSocketAddress address, List<String> rest)
      throws IOException, ClassNotFoundException {
    RdmaClient client = RdmaClient.create().settings(mode::apply).remoteAddress(() -> address);
    RdmaEndpoints endpoints = RdmaEndpoints.create().settings(mode::apply);
    return switch (action) {
      case "serve-streams" -> bind(server(mode, address).handle(Streams::serve));
      case "serve-commands" -> bind(server(mode, address).handle(Commands.handler()));
      case "stream" -> Streams.exchange(client);
      case "values" -> Commands.values(client, rest);
      case "count" -> Commands.count(client, Integer.parseInt(rest.get(0)));
      case "listen" -> {
        listener = endpoints.listen(address).blockOptional().orElseThrow();
        yield listener.localAddress().getPort();
      }
      case "own-memory" -> Verbs.own(requireNonNull(listener));
      case "use-memory" -> Verbs.use(endpoints, address);
      case "keep" -> {
        kept = Commands.client(client);
        yield connectionId();
      }
      case "use-kept" -> connectionId();
      case "watch" -> {
        watched = client.connect().blockOptional().orElseThrow();
        yield "open";
      }
      case "await-end" -> {
        requireNonNull(watched).onDispose().block();
        yield "ended";
      }
      default -> throw new IllegalArgumentException("There is no action " + action);
    };
  }

  private long connectionId() {
    return Commands.reply(requireNonNull(kept).call("CLIENT", "ID")).asLong();
  }

  private static RdmaServer server(Mode mode, InetSocketAddress address) {
    RdmaServer server = RdmaServer.create().settings(mode::apply).bindAddress(() -> address);
    // The wildcard would otherwise listen on the machine's real devices too.
    return address.getAddress().isAnyLocalAddress() ? server.provider(RdmaProvider.shm()) : server;
  }

  private static int bind(RdmaServer server) {
    return server.bind().blockOptional().orElseThrow().port();
  }
}
