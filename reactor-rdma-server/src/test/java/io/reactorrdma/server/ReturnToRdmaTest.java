package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.resp.RespValue.integer;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

/** Our own clients on a server that gains RDMA. */
class ReturnToRdmaTest {
  @RegisterExtension final Ends ends = new Ends();

  private final RdmaServer cache =
      RdmaServer.create().handle(RespHandler.builder().include(Cache.create()).build());

  @Test
  void aRespClientKeepsItsTcpConnection() {
    DisposableServer tcp = ends.bind(cache.mode(TCP));
    RespClient client = ends.closeLater(RespClient.builder(client(tcp, AUTO)).build());
    long id = client.call("CLIENT", "ID").block(PATIENCE).asLong();
    AtomicBoolean told = new AtomicBoolean();
    ends.connect(
        client(tcp, AUTO).option(RdmaChannelOption.ON_RDMA_AVAILABLE, c -> told.set(true)));

    ends.bind(cache.port(tcp.port()));
    eventually(() -> assertThat(told).isTrue());

    assertThat(client.call("CLIENT", "ID").repeat(99).toIterable()).containsOnly(integer(id));
    assertThat(client.transport()).contains(TransportKind.TCP);
  }

  @Test
  void aPoolReplacesItsTcpConnection() {
    DisposableServer tcp = ends.bind(Ends.ECHO.mode(TCP));
    RdmaClient client =
        RdmaClient.create(ends.closeLater(ConnectionProvider.create("test", 1)))
            .port(tcp.port())
            .mode(AUTO)
            .fallbackAfter(PATIENCE);
    assertThat(TransportKind.of(PoolTest.borrow(client))).isEqualTo(TransportKind.TCP);

    ends.bind(Ends.ECHO.port(tcp.port()));
    eventually(
        () ->
            assertThat(TransportKind.of(PoolTest.borrow(client)))
                .isEqualTo(TransportKind.SHARED_MEMORY));
  }
}
