package io.reactorrdma.client;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.TcpServer;

class AutoConnectTest {
  @Test
  void whenAMissHasGrownOldOneBorrowerTriesRdmaAndTheRestDoNotWait() {
    AtomicLong nowNs = new AtomicLong();
    AtomicInteger rdmaAttempts = new AtomicInteger();
    AutoConnect auto = new AutoConnect(nowNs::get);
    DisposableServer tcpOnly = TcpServer.create().host("127.0.0.1").bindNow();
    ConnectionProvider pool = ConnectionProvider.create("test", 16);
    RdmaClient client =
        RdmaClient.create(pool)
            .port(tcpOnly.port())
            .mode(TransportMode.AUTO)
            .doOnChannelInit(
                (observer, channel, remote) ->
                    rdmaAttempts.addAndGet(channel instanceof RdmaSocketChannel ? 1 : 0));
    try {
      auto.connect(client).block(PATIENCE).disposeNow();
      nowNs.addAndGet(TimeUnit.SECONDS.toNanos(31));

      List<Mono<Connection>> together =
          Stream.generate(() -> auto.connect(client)).limit(8).toList();
      List<Connection> connections = Flux.merge(together).collectList().block(PATIENCE);

      assertThat(connections)
          .hasSize(8)
          .allMatch(each -> TransportKind.of(each.channel()) == TransportKind.TCP);
      assertThat(rdmaAttempts).hasValue(2);
      connections.forEach(Connection::disposeNow);
    } finally {
      pool.disposeLater().block(PATIENCE);
      tcpOnly.disposeNow();
    }
  }
}
