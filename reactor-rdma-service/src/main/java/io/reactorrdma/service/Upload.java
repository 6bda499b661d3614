package io.reactorrdma.service;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.server.resp.Request;
import io.reactorrdma.service.internal.form.Buffers;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Shape;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.form.Use;
import io.reactorrdma.service.internal.kotlin.Coroutines;
import io.reactorrdma.service.internal.kotlin.Kotlin;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;

/** The parameter that is a stream, in both directions. Each element is one word. Immutable. */
final class Upload {
  /** How many elements wait for a method that blocks. */
  private static final int PREFETCH = 16;

  /** The place among all of the method's parameters. */
  final int index;

  /** Null unless each element is a buffer. */
  final @Nullable Buffers buffers;

  private final Declaration declared;
  private final Argument element;
  private final boolean isFlow;

  Upload(Declaration declared, Forms forms, Use use) {
    this.declared = declared;
    index = declared.index();
    isFlow = Kotlin.isFlow(declared.type());
    Type type = Types.argument(declared.type(), Types.raw(declared.type()), 0);
    Declaration one =
        new Declaration(declared.method(), index, type, declared.name(), true, false, false);
    element = new Argument(one, false, forms, use);
    buffers = element.buffers;
    if (isFlow) {
      Kotlin.requireCoroutines();
    }
    if (isFlow && buffers != null) {
      throw declared.cannotTravel(Buffers.couldLeak());
    } else if (element.mayBeNull()) {
      throw declared.cannotTravel(
          new IllegalArgumentException("An upload cannot hold an Optional. Put it in a record"));
    }
  }

  static boolean takes(Declaration parameter) {
    Class<?> raw = Types.raw(parameter.type());
    return raw == Flux.class || raw == Publisher.class || Kotlin.isFlow(raw);
  }

  Shape shape() {
    return element.shape();
  }

  String docs() {
    return "[" + declared.name() + "...]";
  }

  /** Returns a caller's argument as words. */
  Flux<Object> send(@Nullable Object argument) {
    if (argument == null) {
      throw new IllegalArgumentException(
          "Parameter '%s' of %s is null. Give an empty stream"
              .formatted(declared.name(), declared.method()));
    }
    Flux<?> values = isFlow ? Coroutines.toFlux(argument) : Flux.from((Publisher<?>) argument);
    return buffers == null
        ? values.map(element::bytesOf)
        : values.<Object>map(buffers::take).doOnDiscard(Object.class, buffers::discard);
  }

  /** Returns the argument for a handler. A malformed element fails it with the error to send. */
  Object receive(Request request, boolean typed, @Nullable Scheduler signalOn) {
    Flux<Object> values =
        buffers == null
            ? request.upload().map(word -> read(word, typed))
            : request.uploadBuffers().map(buffers::wrap);
    if (signalOn != null) {
      values = values.publishOn(signalOn, PREFETCH);
      values = buffers == null ? values : values.doOnDiscard(Object.class, buffers::discard);
    }
    return asDeclared(values);
  }

  /** As {@link #receive}, for a stock client, whose elements are the last words of its command. */
  Object ofWords(Request request, int first) {
    return asDeclared(
        Flux.range(first, request.size() - first)
            .map(
                i ->
                    buffers == null
                        ? read(request.bytes(i), false)
                        : buffers.wrap(request.retainedBuffer(i))));
  }

  private Object asDeclared(Flux<Object> values) {
    return isFlow ? Coroutines.toFlow(values) : values;
  }

  private Object read(byte[] word, boolean typed) {
    try (Decoding decoding = new Decoding(typed)) {
      return requireNonNull(element.fromWord(word, decoding));
    }
  }
}
