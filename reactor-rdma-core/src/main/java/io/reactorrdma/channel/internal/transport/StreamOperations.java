package io.reactorrdma.channel.internal.transport;

import static java.util.Objects.requireNonNull;

import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.channel.ChannelOperations;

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
                (source, actual) -> new CloseOnThrow<>(actual, channel())));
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
}
