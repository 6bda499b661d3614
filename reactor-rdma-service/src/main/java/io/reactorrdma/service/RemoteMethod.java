package io.reactorrdma.service;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.Types;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;

/** Makes the service calls of one method of a client. Immutable. */
final class RemoteMethod {
  private final RespClient client;
  private final Method method;
  private final ServiceMethod travelling;
  private final String name;
  private final Class<?> returned;
  private final boolean needsValue;

  // The headers of a call, and of the same call for a server that asks for the whole signature.
  private final Map<String, String> brief;
  private final Map<String, String> whole;
  private final String asksForWhole;

  /** Throws an {@link IllegalArgumentException} if the method cannot be called. */
  RemoteMethod(RespClient client, String command, Method method, Class<?> owner, Forms forms) {
    this.client = client;
    this.method = method;
    travelling = new ServiceMethod(command, method, method, owner, forms);
    name = travelling.name;
    Result.Kind kind = travelling.result.kind();
    returned = Types.raw(Types.result(method, owner));
    needsValue =
        kind == Result.Kind.STREAM
            || (method.getReturnType().isPrimitive() && returned != Void.class);
    if (kind != Result.Kind.PLAIN
        && !returned.isAssignableFrom(Mono.class)
        && !returned.isAssignableFrom(Flux.class)
        && !returned.isAssignableFrom(CompletableFuture.class)) {
      throw new IllegalArgumentException(
          "A client cannot make a " + returned.getName() + ". Use Mono, Flux or CompletableFuture");
    }
    try {
      // The client checks the name now, and sends nothing without a subscriber.
      Mono<RespValue> unused = client.request(name, travelling.subcommand);
    } catch (IllegalArgumentException e) {
      throw travelling.reservedName();
    }
    String text = travelling.signature().text();
    String fingerprint = Signature.fingerprint(text);
    brief = Map.of(Signature.HEADER, fingerprint);
    whole = Map.of(Signature.HEADER, text);
    asksForWhole = Signature.unknown(fingerprint);
  }

  @Nullable Object call(Object[] arguments) throws Throwable {
    Object[] words = travelling.write(arguments);
    // A blocking handler may chain calls, of which the later ones start on an event loop.
    DeadlineScope scope = DeadlineScope.current();
    if (travelling.result.kind() == Result.Kind.STREAM) {
      Flux<Object> elements =
          client.stream(brief, name, words)
              .onErrorResume(
                  error ->
                      asksForWhole(error) ? client.stream(whole, name, words) : Flux.error(error))
              .mapNotNull(this::read);
      return scope == null ? elements : elements.contextWrite(scope::addTo);
    }
    Mono<Object> value =
        QuickReply.through(
            client.request(brief, name, words),
            first -> {
              Mono<Object> read = new Reply(first, words);
              return scope == null ? read : read.contextWrite(scope::addTo);
            });
    return switch (travelling.result.kind()) {
      case PLAIN -> await(value);
      case FUTURE -> value.toFuture();
      default -> returned == Flux.class ? value.flux() : value;
    };
  }

  private boolean asksForWhole(Throwable error) {
    return error instanceof RespException && asksForWhole.equals(error.getMessage());
  }

  private @Nullable Object await(Mono<Object> value) throws Throwable {
    // Reactor would refuse too, but only after the call had been sent.
    if (Schedulers.isInNonBlockingThread()) {
      throw new IllegalStateException(
          "%s was not sent: it blocks, and thread %s must not. Have it return a Mono"
              .formatted(method.getName(), Thread.currentThread().getName()));
    }
    try {
      return value.block();
    } catch (RuntimeException e) {
      Throwable cause = Exceptions.unwrap(e);
      throw Arrays.stream(method.getExceptionTypes()).anyMatch(kind -> kind.isInstance(cause))
          ? cause
          : e;
    }
  }

  private @Nullable Object read(RespValue reply) {
    try (Decoding decoding = new Decoding(true)) {
      Object value = travelling.result.form().reader().read(reply, decoding);
      if (value == null && needsValue) {
        throw new IOException("it is null");
      }
      return value;
    } catch (Decoding.Exceeded e) {
      throw new IllegalStateException(name + " has run, but its result " + e.getMessage(), e);
    } catch (IOException | RuntimeException e) {
      throw new IllegalStateException(
          "The reply to %s is not a valid %s: %s. Check that both ends have the same signature"
              .formatted(
                  name,
                  Types.name(travelling.result.value()),
                  Text.printable(String.valueOf(e.getMessage()))),
          e);
    }
  }

  /**
   * The value of a single call. One subscriber reads the reply and, in the rare case that the
   * server asks for it, sends the whole signature, so that the usual call pays for no second
   * operator.
   */
  private final class Reply extends MonoOperator<RespValue, Object> {
    private final Object[] words;

    Reply(Mono<RespValue> first, Object[] words) {
      super(first);
      this.words = words;
    }

    @Override
    public void subscribe(CoreSubscriber<? super Object> subscriber) {
      Attempts attempts = new Attempts(subscriber, words);
      subscriber.onSubscribe(attempts);
      source.subscribe(attempts);
    }
  }

  private final class Attempts extends Operators.MonoSubscriber<RespValue, Object> {
    private final Object[] words;
    private volatile Subscription current = Operators.emptySubscription();
    private boolean sentWhole;

    Attempts(CoreSubscriber<? super Object> subscriber, Object[] words) {
      super(subscriber);
      this.words = words;
    }

    @Override
    public void onSubscribe(Subscription attempt) {
      current = attempt;
      if (isCancelled()) {
        attempt.cancel();
      } else {
        attempt.request(1);
      }
    }

    @Override
    public void onNext(RespValue reply) {
      Object decoded;
      try {
        decoded = read(reply);
      } catch (Throwable error) {
        actual.onError(error);
        return;
      }
      if (decoded == null) {
        actual.onComplete();
      } else {
        complete(decoded);
      }
    }

    /** A request always has a reply or an error, and either ends the call. */
    @Override
    public void onComplete() {}

    @Override
    public void onError(Throwable error) {
      if (sentWhole || !asksForWhole(error)) {
        actual.onError(error);
      } else {
        sentWhole = true;
        client.request(whole, name, words).subscribe(this);
      }
    }

    @Override
    public void cancel() {
      super.cancel();
      current.cancel();
    }
  }
}
