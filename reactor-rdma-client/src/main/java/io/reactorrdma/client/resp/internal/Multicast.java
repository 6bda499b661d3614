package io.reactorrdma.client.resp.internal;

import io.reactorrdma.internal.FailOnThrow;
import java.util.function.Consumer;
import reactor.core.Exceptions;
import reactor.core.publisher.BufferOverflowStrategy;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Operators;

/** Passes what a server sends unasked to subscribers, so that none of them can harm another. */
public final class Multicast {

  private Multicast() {}

  /** Returns a Flux whose subscriber gets its buffered values and an error if it falls behind. */
  public static <T> Flux<T> bounded(int capacity, Consumer<FluxSink<T>> onSubscribe) {
    // Reactor's other buffers take room for their whole capacity from the start.
    return Flux.create(onSubscribe, FluxSink.OverflowStrategy.IGNORE)
        .onBackpressureBuffer(capacity, dropped -> {}, BufferOverflowStrategy.ERROR)
        .onErrorMap(
            Exceptions::isOverflow,
            overflow ->
                Exceptions.failWithOverflow(
                    "The subscriber fell over "
                        + capacity
                        + " messages behind; consume faster, or raise maxBufferedMessages"))
        .transform(Operators.<T, T>lift((source, actual) -> new FailOnThrow<>(actual)));
  }

  /**
   * Runs a subscriber's code. Reactor lets Errors through, and they must stop here.
   *
   * @return false if it threw, after which its sink would only queue what it is given
   */
  public static boolean guarded(Runnable signal) {
    try {
      signal.run();
      return true;
    } catch (Throwable thrown) {
      Settings.log.warn("A subscriber threw", thrown);
      return false;
    }
  }
}
