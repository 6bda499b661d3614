package io.reactorrdma.soak;

import io.netty.channel.ChannelOption;
import io.reactorrdma.client.RdmaClient;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import reactor.netty.Connection;

/** Short streams of large messages, which end while their bulk lane opens, is busy or is idle. */
record LaneChurn(Servers servers) implements Load {
  private static final int LEAST_BYTES = 256 * 1024;

  @Override
  public int round(Random random) throws Exception {
    boolean abort = random.nextBoolean();
    Connection connection =
        RdmaClient.create()
            .host(servers.host)
            .port(servers.echo.port())
            .connectTimeout(LIMIT)
            .option(ChannelOption.SO_LINGER, abort ? 0 : -1)
            .connectNow(LIMIT);
    try {
      EchoCheck check = new EchoCheck(connection.channel());
      for (int left = random.nextInt(4); left > 0; left--) {
        EchoCheck.await(check.send(message(random)));
      }
      if (abort) {
        check.send(message(random));
        LockSupport.parkNanos(random.nextInt(1 << (16 + random.nextInt(9))));
      }
    } finally {
      connection.disposeNow(LIMIT);
    }
    return 1;
  }

  private static byte[] message(Random random) {
    byte[] bytes = new byte[LEAST_BYTES + random.nextInt(LEAST_BYTES)];
    random.nextBytes(bytes);
    return bytes;
  }
}
