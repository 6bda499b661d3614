package io.reactorrdma.service;

import io.reactorrdma.service.internal.form.Form;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import java.lang.reflect.Type;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** What a method returns: how its values come, and the type and the form of each. */
record Result(Kind kind, Type value, Form form) {
  enum Kind {
    PLAIN,
    MONO,
    FUTURE,
    STREAM
  }

  static Result of(Type type, Forms forms, Use use) {
    Kind kind = Kind.PLAIN;
    Type value = type;
    if (Types.is(type, CompletionStage.class)) {
      kind = Kind.FUTURE;
      value = Types.argument(type, CompletionStage.class, 0);
    } else if (Types.is(type, Publisher.class)) {
      value = Types.argument(type, Publisher.class, 0);
      kind = Types.is(type, Mono.class) || Types.is(value, Void.class) ? Kind.MONO : Kind.STREAM;
    } else if (Types.is(type, Future.class)
        || Types.is(type, Flow.Publisher.class)
        || Types.is(type, BaseStream.class)) {
      throw new IllegalArgumentException(
          "It returns a " + type.getTypeName() + ". Use Mono, Flux or CompletableFuture");
    }
    try {
      return new Result(kind, value, forms.reply(value, use));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Its result cannot travel. " + e.getMessage(), e);
    }
  }

  /** A stream is a list to its peer: the server collects it, or the client takes one apart. */
  Shape shape() {
    return kind == Kind.STREAM ? Shape.listOf(form.shape()) : form.shape();
  }

  @Override
  public String toString() {
    return (kind == Kind.STREAM ? "stream of " : "") + Types.name(value);
  }
}
