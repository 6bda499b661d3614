package io.reactorrdma.channel.internal.transport;

import static java.util.Objects.requireNonNull;

import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.channel.ChannelOperations;
import reactor.util.context.Context;

/**
 * A connection whose input never ends inside {@code onNext}. Reactor Netty's own does, when the
 * connection is disposed of from there. Owned by the loop.
 */
public class StreamOperations extends ChannelOperations<NettyInbound, NettyOutbound> {
  public static final OnSetup ON_SETUP =
      (connection, observer, message) -> new StreamOperations(connection, observer);

  public StreamOperations(Connection connection, ConnectionObserver observer) {
    super(connection, observer);
  }

  /** Applies a handler to each connection, and disposes of the connection when it terminates. */
  public static Consumer<Connection> handledBy(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    requireNonNull(handler, "handler");
    return connection ->
        Mono.defer(
                () -> Mono.fromDirect(handler.apply(connection.inbound(), connection.outbound())))
            .subscribe(connection.disposeSubscriber());
  }

  @Override
  public Flux<?> receiveObject() {
    return Flux.<Object>from(super.receiveObject())
        .transform(
            Operators.<Object, Object>lift(
                (source, actual) -> new Unnested(new CloseOnThrow<>(actual, channel()))));
  }

  /** Every send ends here, and what follows it in a handler's chain runs from the send's end. */
  @Override
  public final NettyOutbound then(Publisher<Void> other) {
    return super.then(
        Mono.fromDirect(other)
            .transform(
                Operators.<Void, Void>lift(
                    (source, actual) -> new CloseOnThrow<>(actual, channel()))));
  }

  private static final class Unnested implements CoreSubscriber<Object> {
    private final CoreSubscriber<? super Object> actual;
    private @Nullable Runnable heldEnd;
    private boolean delivering;

    Unnested(CoreSubscriber<? super Object> actual) {
      this.actual = actual;
    }

    @Override
    public Context currentContext() {
      return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      actual.onSubscribe(subscription);
    }

    @Override
    public void onNext(Object message) {
      delivering = true;
      try {
        actual.onNext(message);
      } finally {
        delivering = false;
        Runnable end = heldEnd;
        if (end != null) {
          heldEnd = null;
          end.run();
        }
      }
    }

    @Override
    public void onError(Throwable error) {
      end(() -> actual.onError(error));
    }

    @Override
    public void onComplete() {
      end(actual::onComplete);
    }

    private void end(Runnable signal) {
      if (delivering) {
        heldEnd = signal;
      } else {
        signal.run();
      }
    }
  }
}
