package io.reactorrdma.server.resp.internal;

import io.reactorrdma.internal.Resubscription;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Operators;
import reactor.netty.channel.AbortedException;
import reactor.util.context.Context;

/** Pushes a publisher's values as fast as the client reads them. Signalled from any thread. */
public final class PushStream extends BaseSubscriber<RespValue> {
  private static final int MAX_OUTSTANDING = 32;

  private final ClientChannel connection;
  private final MonoSink<Void> done;
  private final Context context;
  private final AtomicBoolean sawClientLeave;
  private final AtomicInteger owed = new AtomicInteger();

  private PushStream(ClientChannel connection, MonoSink<Void> done, AtomicBoolean sawClientLeave) {
    this.connection = connection;
    this.done = done;
    this.context = Context.of(done.contextView());
    this.sawClientLeave = sawClientLeave;
  }

  /** Returns a Mono that runs one stream for each subscriber. */
  public static Mono<Void> of(ClientChannel connection, Publisher<? extends RespValue> values) {
    AtomicBoolean sawClientLeave = new AtomicBoolean();
    return Mono.create(done -> new PushStream(connection, done, sawClientLeave).start(values));
  }

  private void start(Publisher<? extends RespValue> values) {
    if (sawClientLeave.get()) {
      // An error, because repeat() would answer a completion with another subscription.
      String message = "Cannot push to " + connection + ", which has left";
      Resubscription.afterPause(() -> done.error(new AbortedException(message)));
      return;
    }
    connection.output.streams.add(this);
    done.onDispose(
        () -> {
          connection.output.streams.remove(this);
          dispose();
        });
    if (connection.account.isClosed()) {
      connection.output.streams.remove(this);
      Resubscription.afterPause(this::onClientLeft);
    } else {
      values.subscribe(this);
    }
  }

  @Override
  public Context currentContext() {
    return context;
  }

  /** Cancels the publisher and completes, since nothing more can be sent. */
  void onClientLeft() {
    sawClientLeave.set(true);
    stop();
  }

  /** Cancels the publisher, even one that has not yet called onSubscribe, and completes. */
  public void stop() {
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
    owed.set(MAX_OUTSTANDING);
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
