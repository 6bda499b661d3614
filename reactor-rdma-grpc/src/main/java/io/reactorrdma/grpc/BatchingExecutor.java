package io.reactorrdma.grpc;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.Executor;

/**
 * Passes a loop's tasks to another executor only once the loop has finished reading. Thread-safe.
 *
 * <p>gRPC has a callback for each frame, and queues those of one call behind the first. A thread
 * that is woken for the first often takes the loop's core, runs it, and sleeps again before the
 * next frame has been read. Woken later, it finds them all.
 */
final class BatchingExecutor implements Executor {
  private final EventLoopGroup loops;
  private final Executor target;

  BatchingExecutor(EventLoopGroup loops, Executor target) {
    this.loops = loops;
    this.target = target;
  }

  /** Returns what batches for a call that has its own executor, as a blocking stub's has. */
  static ClientInterceptor forCalls(EventLoopGroup loops) {
    return new ClientInterceptor() {
      @Override
      public <Q, R> ClientCall<Q, R> interceptCall(
          MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        Executor own = options.getExecutor();
        return next.newCall(
            method, own == null ? options : options.withExecutor(new BatchingExecutor(loops, own)));
      }
    };
  }

  @Override
  public void execute(Runnable task) {
    for (EventExecutor loop : loops) {
      if (loop.inEventLoop() && !loop.isShuttingDown()) {
        loop.execute(() -> target.execute(task));
        return;
      }
    }
    target.execute(task);
  }
}
