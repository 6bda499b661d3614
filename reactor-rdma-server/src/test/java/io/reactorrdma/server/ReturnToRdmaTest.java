package io.reactorrdma.server;

import static io.reactorrdma.channel.TransportMode.AUTO;
import static io.reactorrdma.channel.TransportMode.TCP;
import static io.reactorrdma.server.Ends.client;
import static io.reactorrdma.server.Ends.eventually;
import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;

/** Our own clients on a server that gains RDMA. */
class ReturnToRdmaTest {
  @RegisterExtension final Ends ends = new Ends();

  private final RdmaServer cache =
      RdmaServer.create().handle(RespHandler.builder().include(Cache.create()).build());

  @Test
  void aRespClientMovesWithEveryCommandRunOnceAndInOrder() {
    DisposableServer tcp = ends.bind(cache.mode(TCP));
    RespClient client = ends.closeLater(RespClient.builder(client(tcp, AUTO)).build());
    client.call("PING").block(PATIENCE);
    CompletableFuture<List<Long>> counts =
        Flux.range(0, Integer.MAX_VALUE)
            .takeWhile(i -> !client.transport().equals(Optional.of(TransportKind.SHARED_MEMORY)))
            .flatMapSequential(i -> client.call("INCR", "n").map(reply -> reply.asLong() - i), 8)
            .distinct()
            .collectList()
            .toFuture();

    ends.bind(cache.port(tcp.port()));
    assertThat(counts).succeedsWithin(PATIENCE).isEqualTo(List.of(1L));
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
