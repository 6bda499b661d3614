package io.reactorrdma.server.resp;

import io.reactorrdma.resp.RespValue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** What to do with a command. Immutable. */
sealed interface Route {
  /** The name in lower case; for a subcommand, both names with a bar between. */
  String name();

  /** The number of words, name included; if negative, the least number. */
  int arity();

  default boolean accepts(int words) {
    return arity() > 0 ? words == arity() : words >= -arity();
  }

  default boolean concurrent() {
    return false;
  }

  /** What answers a caller who wants a stream, or null if such a caller gets the one reply. */
  default @Nullable Stream stream() {
    return null;
  }

  /** The handler of a stream. */
  interface Stream extends Function<Request, Publisher<? extends RespValue>> {}

  /** A route whose reply is ready when its handler returns. */
  record Immediate(String name, int arity, Function<Request, ? extends RespValue> handler)
      implements Route {}

  /** A route whose reply may come later. */
  record Deferred(
      String name,
      int arity,
      boolean concurrent,
      Function<Request, ? extends Mono<? extends RespValue>> handler,
      @Nullable Stream stream)
      implements Route {
    public Deferred(
        String name,
        int arity,
        boolean concurrent,
        Function<Request, ? extends Mono<? extends RespValue>> handler) {
      this(name, arity, concurrent, handler, null);
    }

    Deferred withStream(Stream other) {
      return new Deferred(name, arity, concurrent, handler, other);
    }
  }
}
