package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.MonoSink;
import reactor.util.context.Context;

/** Pushes a publisher's values as fast as the client reads them. Signalled from any thread. */
final class PushStream extends BaseSubscriber<RespValue> {
  private static final int WINDOW = 32;

  private final RespConnection connection;
  private final MonoSink<Void> done;
  private final AtomicInteger owed = new AtomicInteger();

  PushStream(RespConnection connection, MonoSink<Void> done) {
    this.connection = connection;
    this.done = done;
  }

  @Override
  public Context currentContext() {
    return Context.of(done.contextView());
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
    connection.wake();
  }

  @Override
  protected void hookOnNext(RespValue value) {
    connection.output.post(value);
    owed.incrementAndGet();
    connection.wake();
  }

  @Override
  protected void hookOnComplete() {
    done.success();
  }

  @Override
  protected void hookOnCancel() {
    done.success();
  }

  @Override
  protected void hookOnError(Throwable error) {
    done.error(error);
  }
}
