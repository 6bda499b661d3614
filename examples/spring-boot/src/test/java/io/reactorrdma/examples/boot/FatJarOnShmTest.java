package io.reactorrdma.examples.boot;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.RespHandler;
import reactor.netty.DisposableServer;

class FatJarOnShmTest extends FatJarSuite {
  FatJarOnShmTest() {
    super("127.0.0.1", TransportKind.SHARED_MEMORY);
  }

  @Override
  AutoCloseable startStore(String host, int port, String password) {
    RespHandler cache =
        RespHandler.builder()
            .include(Cache.create())
            .authenticator(Authenticator.password(password))
            .build();
    DisposableServer server = RdmaServer.create().host(host).port(port).handle(cache).bindNow();
    return () -> server.disposeNow(PATIENCE);
  }
}
