package io.reactorrdma.cli.cards;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaEndpoint;
import io.reactorrdma.endpoint.RdmaEndpoints;
import io.reactorrdma.endpoint.RdmaListener;
import io.reactorrdma.endpoint.RdmaResources;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.testing.Shim;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** Servers and clients at the lab's address, which all go with the profile when a test ends. */
abstract class CardFixture {
  /** The emulated processor must not pass for a dead peer. */
  static final RdmaSettings PATIENT =
      RdmaSettings.defaults().withConnectTimeout(PATIENCE).withDeadPeerTimeout(PATIENCE);

  final Disposable.Composite clients = Disposables.composite();

  static void use(String profile) {
    RdmaResources.shutdown();
    Shim.use(profile);
  }

  @AfterEach
  void leaveTheProfile() throws IOException {
    clients.dispose();
    Shim.flag("hold", false);
    Shim.flag("small-mtu", false);
    Shim.flag("crowded", false);
    use("");
  }

  static RdmaServer server(RdmaSettings settings) {
    return RdmaServer.create().host(Machine.labAddress()).port(0).settings(unused -> settings);
  }

  static RdmaServer cache(RdmaSettings settings) {
    return server(settings).handle(RespHandler.builder().include(Cache.create(16 << 20)).build());
  }

  static RdmaClient client(int port, RdmaSettings settings) {
    return RdmaClient.create().host(Machine.labAddress()).port(port).settings(unused -> settings);
  }

  RespClient respClient(int port, RdmaSettings settings) {
    RespClient client = RespClient.builder(client(port, settings)).timeout(PATIENCE).build();
    clients.add(client);
    return client;
  }

  static void assertThatItStores(RespClient client, int bytes) {
    byte[] value = new byte[bytes];
    new Random(bytes).nextBytes(value);
    assertThat(client.set("key", value).then(client.call("GET", "key")).block(PATIENCE).asBytes())
        .isEqualTo(value);
  }

  /** Returns a connected endpoint, whose peer does nothing. */
  static RdmaEndpoint endpoint() {
    RdmaEndpoints endpoints = RdmaEndpoints.create().settings(unused -> PATIENT);
    RdmaListener listener =
        endpoints.listen(new InetSocketAddress(Machine.labAddress(), 0)).block(PATIENCE);
    listener.requests().flatMap(request -> request.accept().onErrorComplete()).subscribe();
    return endpoints
        .resolve(listener.localAddress())
        .flatMap(RdmaEndpoint::connect)
        .block(PATIENCE);
  }
}
