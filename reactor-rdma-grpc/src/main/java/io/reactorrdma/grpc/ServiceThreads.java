package io.reactorrdma.grpc;

import io.netty.channel.EventLoopGroup;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The threads on which services run. Like gRPC's own pool, which it does not lend, a pool has a
 * thread for each callback that is running. The servers on one group of loops share it.
 * Thread-safe.
 */
final class ServiceThreads {
  private static final long IDLE_SECONDS = 60;
  private static final Map<EventLoopGroup, Executor> POOLS = new ConcurrentHashMap<>();
  private static final AtomicInteger made = new AtomicInteger();

  private ServiceThreads() {}

  static Executor of(EventLoopGroup loops) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            ServiceThreads::newThread);
    Executor known = POOLS.putIfAbsent(loops, pool);
    if (known != null) {
      return known;
    }
    loops
        .terminationFuture()
        .addListener(
            ended -> {
              POOLS.remove(loops);
              // A shutdown would refuse the last callbacks of calls that are still running.
              pool.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
            });
    return pool;
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "reactor-rdma-grpc-" + made.incrementAndGet());
    thread.setDaemon(true);
    return thread;
  }
}
