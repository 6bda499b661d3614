package io.reactorrdma.server.resp;

import io.reactorrdma.testing.Machine;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpServer;

/** A handler on a TCP port, and its peers, for the length of one test. */
public final class Served implements AfterEachCallback {
  private final List<Peer> peers = new CopyOnWriteArrayList<>();
  private DisposableServer server;

  /** Serves a handler, and returns a first peer. */
  public Peer start(RespHandler.Builder builder) {
    return start(builder.build());
  }

  public Peer start(RespHandler handler) {
    server = TcpServer.create().host("127.0.0.1").port(0).handle(handler).bindNow(Machine.PATIENCE);
    return connect();
  }

  public Peer connect() {
    Peer peer = new Peer(server.port());
    peers.add(peer);
    return peer;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    peers.forEach(Peer::close);
    if (server != null) {
      server.disposeNow(Machine.PATIENCE);
    }
  }
}
