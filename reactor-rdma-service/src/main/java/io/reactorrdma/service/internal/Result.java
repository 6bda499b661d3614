package io.reactorrdma.service.internal;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.concurrent.CompletionStage;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** What a method returns: how its values come, and the type of each. */
record Result(Kind kind, Type value) {
  enum Kind {
    PLAIN,
    MONO,
    FUTURE,
    STREAM
  }

  static Result of(Method method, Class<?> owner) {
    Type type = Types.result(method, owner);
    if (Types.is(type, CompletionStage.class)) {
      return new Result(Kind.FUTURE, Types.argument(type, CompletionStage.class, 0));
    } else if (!Types.is(type, Publisher.class)) {
      return new Result(Kind.PLAIN, type);
    }
    Type element = Types.argument(type, Publisher.class, 0);
    boolean single = Types.is(type, Mono.class) || Types.is(element, Void.class);
    return new Result(single ? Kind.MONO : Kind.STREAM, element);
  }

  @Override
  public String toString() {
    return (kind == Kind.STREAM ? "stream of " : "") + Types.name(value);
  }
}
