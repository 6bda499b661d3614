package io.reactorrdma.soak;

import io.netty.channel.ChannelOption;
import io.reactorrdma.client.RdmaClient;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import reactor.core.Disposable;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;

/** Short byte streams, with windows and modes of all kinds, that end in every way. */
record StreamChurn(Servers servers) implements Load {
  @Override
  public int round(Random random) throws Exception {
    int window = 8192 << random.nextInt(1 + random.nextInt(6));
    int pool = random.nextInt(4) == 0 ? 64 * 1024 : 0;
    int ending = random.nextInt(10);
    DisposableServer server =
        ending == 0 ? servers.curt : random.nextInt(4) == 0 ? servers.sharedEcho : servers.echo;
    RdmaClient client =
        RdmaClient.create()
            .host(servers.host)
            .port(server.port())
            .connectTimeout(LIMIT)
            .settings(s -> s.withWindowMemory(window).withSharedPool(pool));
    switch (ending) {
      case 0 -> serverCloses(client, random);
      case 1 -> abortInMidWrite(client, random);
      case 2 -> {
        cancelConnect(client, random);
        return 0;
      }
      default -> clientCloses(client, random);
    }
    return 1;
  }

  private static void clientCloses(RdmaClient client, Random random) throws Exception {
    Connection connection = client.connectNow(LIMIT);
    try {
      EchoCheck.await(new EchoCheck(connection.channel()).send(Load.bytes(random, 15)));
    } finally {
      connection.disposeNow(LIMIT);
    }
  }

  private static void serverCloses(RdmaClient client, Random random) throws Exception {
    Connection connection = client.connectNow(LIMIT);
    EchoCheck.await(new EchoCheck(connection.channel()).send(Load.bytes(random, 0)));
    connection.onDispose().block(LIMIT);
  }

  private static void abortInMidWrite(RdmaClient client, Random random) throws Exception {
    Connection connection = client.option(ChannelOption.SO_LINGER, 0).connectNow(LIMIT);
    try {
      EchoCheck check = new EchoCheck(connection.channel());
      EchoCheck.await(check.send(Load.bytes(random, 8)));
      check.send(new byte[160 * 1024]);
    } finally {
      connection.disposeNow(LIMIT);
    }
  }

  private static void cancelConnect(RdmaClient client, Random random) {
    Disposable attempt = client.connect().subscribe(Connection::dispose, failure -> {});
    LockSupport.parkNanos(random.nextInt(1 << (16 + random.nextInt(9))));
    attempt.dispose();
  }
}
