package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Pushes a publisher's values as fast as the client reads them. Signalled from any thread. */
final class PushStream extends BaseSubscriber<RespValue> {
  private static final int WINDOW = 32;

  private final RespConnection connection;
  private final MonoSink<Void> done;
  private final Context context;
  private final Runnable onClientLeft;
  private final AtomicInteger owed = new AtomicInteger();

  PushStream(RespConnection connection, MonoSink<Void> done, Runnable onClientLeft) {
    this.connection = connection;
    this.done = done;
    this.context = Context.of(done.contextView());
    this.onClientLeft = onClientLeft;
  }

  @Override
  public Context currentContext() {
    return context;
  }

  /** Cancels the publisher and completes, since nothing more can be sent. */
  void onClientLeft() {
    onClientLeft.run();
    stop();
  }

  /** Cancels the publisher, even one that has not yet called onSubscribe, and completes. */
  void stop() {
    try {
      dispose();
    } finally {
      done.success();
    }
  }

  /** Cancels the publisher, and fails. */
  void fail(RespException cause) {
    try {
      dispose();
    } finally {
      done.error(cause);
    }
  }

  /** Asks for as many values as have been pushed. The loop calls it when the output has room. */
  void replenish() {
    int count = owed.getAndSet(0);
    if (count > 0) {
      request(count);
    }
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    owed.set(WINDOW);
    connection.wakeAfterIo();
  }

  @Override
  protected void hookOnNext(RespValue value) {
    if (isDisposed()) {
      Operators.onDiscard(value, context);
      return;
    }
    connection.output.post(value, context);
    owed.incrementAndGet();
    connection.wakeAfterIo();
  }

  @Override
  protected void hookOnComplete() {
    done.success();
  }

  @Override
  protected void hookOnError(Throwable error) {
    done.error(error);
  }
}
