package io.reactorrdma.server.cache;

import com.sun.management.ThreadMXBean;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaIoHandler;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Prints what the server's loop allocates for a GET. One at a time, so nothing is shared out. */
final class HeapPerGetProgram {
  private static final int GETS = 2000;
  private static final String HOST = "127.0.0.1";
  private static final String KEY = "key:000000000001";
  private static final String VALUE = "v".repeat(64);
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final EventLoopGroup LOOP =
      new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());

  private HeapPerGetProgram() {}

  public static void main(String[] arguments) {
    try {
      RespHandler handler = RespHandler.builder().include(Cache.create()).build();
      int shm = RdmaServer.create().runOn(LOOP).host(HOST).handle(handler).bindNow().port();
      report("shm", RespClient.builder(RdmaClient.create().host(HOST).port(shm)).build());
      int tcp = TcpServer.create().runOn(LOOP).host(HOST).handle(handler).bindNow().port();
      report("tcp", RespClient.builder(TcpClient.create().host(HOST).port(tcp)).build());
    } finally {
      LOOP.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    }
  }

  private static void report(String transport, RespClient client) {
    client.set(KEY, VALUE).block();
    getMany(client);
    long before = allocatedBytes();
    getMany(client);
    System.out.println(transport + " bytes per GET: " + (allocatedBytes() - before) / GETS);
    client.dispose();
  }

  private static void getMany(RespClient client) {
    Long right = client.get(KEY).repeat(GETS - 1).filter(VALUE::equals).count().block();
    if (right != GETS) {
      throw new AssertionError(right + " of " + GETS + " replies were right");
    }
  }

  private static long allocatedBytes() {
    return LOOP.submit(THREADS::getCurrentThreadAllocatedBytes).syncUninterruptibly().getNow();
  }
}
