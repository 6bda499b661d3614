package io.reactorrdma.service;

import io.reactorrdma.service.internal.form.Buffers;
import io.reactorrdma.service.internal.form.Form;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.kotlin.Kotlin;
import java.lang.reflect.Type;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/**
 * What a method returns: how its values come, and the type and the form of each.
 *
 * @param declared the class that holds the values, or is the value
 * @param suspends whether it is a suspend function's. Its kind is then MONO, or STREAM for a Flow
 * @param buffers null unless each value is a buffer, for which the form is that of bytes
 */
record Result(
    Kind kind,
    Class<?> declared,
    boolean suspends,
    boolean isFlow,
    Type value,
    Form form,
    @Nullable Buffers buffers) {
  enum Kind {
    PLAIN,
    MONO,
    FUTURE,
    STREAM
  }

  static Result of(Type type, boolean suspends, Forms forms, Use use) {
    Kind kind = Kind.PLAIN;
    Type value = type;
    boolean isFlow = Kotlin.isFlow(type);
    if (isFlow) {
      kind = Kind.STREAM;
      value = Types.argument(type, Types.raw(type), 0);
    } else if (suspends) {
      kind = Kind.MONO;
    } else if (Types.is(type, CompletionStage.class)) {
      kind = Kind.FUTURE;
      value = Types.argument(type, CompletionStage.class, 0);
    } else if (Types.is(type, Publisher.class)) {
      value = Types.argument(type, Publisher.class, 0);
      kind = Types.is(type, Mono.class) || Types.is(value, Void.class) ? Kind.MONO : Kind.STREAM;
    }
    if (Types.is(value, Future.class)
        || Types.is(value, Flow.Publisher.class)
        || Types.is(value, BaseStream.class)) {
      throw new IllegalArgumentException(
          "It returns a " + type.getTypeName() + ". Use Mono, Flux or CompletableFuture");
    }
    Buffers buffers = Buffers.of(value);
    try {
      if (suspends || isFlow) {
        Kotlin.requireCoroutines();
      }
      if (buffers != null && (suspends || isFlow || kind == Kind.FUTURE)) {
        throw Buffers.couldLeak();
      }
      Form form = forms.reply(buffers == null ? value : byte[].class, use);
      return new Result(kind, Types.raw(type), suspends, isFlow, value, form, buffers);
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
