package io.reactorrdma.soak;

import io.reactorrdma.client.RdmaClient;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** One connection for the whole run, with messages of many windows and a reader that stalls. */
final class LongStream implements Load {
  private final Connection connection;
  private final EchoCheck check;

  LongStream(DisposableServer server) {
    connection = RdmaClient.create().remoteAddress(server::address).connectNow(LIMIT);
    check = new EchoCheck(connection.channel());
  }

  @Override
  public int round(Random random) throws Exception {
    boolean stall = random.nextInt(8) == 0;
    connection.channel().config().setAutoRead(!stall);
    CompletableFuture<Void> echo = check.send(Load.bytes(random, 20));
    if (stall) {
      Thread.sleep(10);
      connection.channel().config().setAutoRead(true);
    }
    EchoCheck.await(echo);
    return 0;
  }

  @Override
  public void close() {
    connection.disposeNow(LIMIT);
  }
}
