package io.reactorrdma.service;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.api.Idempotent;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.ServiceCall;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.Buffers;
import io.reactorrdma.service.internal.form.Decoding;
import io.reactorrdma.service.internal.form.Types;
import io.reactorrdma.service.internal.kotlin.Coroutines;
import io.reactorrdma.service.internal.kotlin.Kotlin;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Makes the service calls of one method of a client. Immutable. */
final class RemoteMethod {
  private final RespClient client;
  private final Method method;
  private final ServiceMethod travelling;
  private final Result result;
  private final boolean needsValue;
  private final @Nullable Function<Context, Context> callerContext;

  // A call, and the same call for a server that asks for the signature's text.
  private final ServiceCall brief;
  private final ServiceCall whole;
  private final byte[] signature;
  private final String asksForWhole;

  /** Throws an {@link IllegalArgumentException} if the method cannot be called. */
  RemoteMethod(
      RespClient client, String command, Method method, Class<?> owner, RespServices services) {
    this.client = client;
    this.method = method;
    callerContext = services.callerContext;
    travelling = new ServiceMethod(command, method, method, owner, services);
    result = travelling.result;
    Class<?> returned = result.declared();
    Kotlin.Function kotlins = result.suspends() ? Kotlin.describe(method) : null;
    boolean neverNull =
        kotlins == null ? method.getReturnType().isPrimitive() : !kotlins.result().nullable();
    needsValue = result.kind() == Result.Kind.STREAM || (neverNull && returned != Void.class);
    if (result.kind() != Result.Kind.PLAIN
        && !result.suspends()
        && !result.isFlow()
        && !returned.isAssignableFrom(Mono.class)
        && !returned.isAssignableFrom(Flux.class)
        && !returned.isAssignableFrom(CompletableFuture.class)) {
      throw new IllegalArgumentException(
          "A client cannot make a " + returned.getName() + ". Use Mono, Flux or CompletableFuture");
    }
    ServiceCall call =
        ServiceCall.of(command)
            .named(Interfaces.serviceOf(owner, method), Interfaces.nameOf(method));
    if (Interfaces.isMarked(Idempotent.class, owner, method)) {
      call = call.idempotent();
    }
    signature = travelling.signature().text();
    String fingerprint = Signature.fingerprint(signature);
    brief = call.header(Signature.HEADER, fingerprint);
    whole = call.header(Signature.HEADER, fingerprint + Signature.WITH_TEXT);
    asksForWhole = Signature.unknown(fingerprint);
  }

  @Nullable Object call(Object[] arguments) throws Throwable {
    Object[] words = travelling.write(arguments);
    // A blocking handler may chain calls, of which the later ones start on an event loop.
    Function<Context, Context> scope = inherited(DeadlineScope.current());
    if (result.kind() == Result.Kind.STREAM) {
      Flux<Object> elements = stream(words);
      Flux<Object> scoped = scope == null ? elements : elements.contextWrite(scope);
      return result.isFlow() ? Coroutines.toFlow(scoped) : scoped;
    }
    Mono<Object> value = single(words, scope);
    if (result.suspends()) {
      boolean isUnit = result.declared() == Void.class;
      return Coroutines.await(value, isUnit, arguments[arguments.length - 1]);
    }
    return switch (result.kind()) {
      case PLAIN -> await(value);
      case FUTURE -> value.toFuture();
      default -> result.declared() == Flux.class ? value.flux() : value;
    };
  }

  /** Returns what a call adds to its subscriber's context, or null if nothing. */
  private @Nullable Function<Context, Context> inherited(@Nullable DeadlineScope served) {
    if (served == null) {
      return callerContext;
    }
    return callerContext == null ? served::addTo : callerContext.compose(served::addTo);
  }

  private Mono<Object> single(Object[] words, @Nullable Function<Context, Context> scope) {
    Buffers buffers = result.buffers();
    if (buffers != null) {
      Flux<Object> reply = this.<ByteBuf>send(client::requestForBuffer, words).map(buffers::wrap);
      return DropGuard.of(scope == null ? reply : reply.contextWrite(scope), buffers::discard);
    }
    return QuickReply.through(
        client.request(brief, words),
        first -> {
          Mono<Object> read = new Reply(first, words);
          return scope == null ? read : read.contextWrite(scope);
        });
  }

  private Flux<Object> stream(Object[] words) {
    Buffers buffers = result.buffers();
    return buffers == null
        ? this.<RespValue>send(client::stream, words).mapNotNull(this::read)
        : this.<ByteBuf>send(client::streamBuffers, words).map(buffers::wrap);
  }

  private <T> Flux<T> send(BiFunction<ServiceCall, Object[], Publisher<T>> how, Object[] words) {
    return Flux.from(how.apply(brief, words))
        .onErrorResume(this::asksForWhole, error -> how.apply(whole, withSignature(words)))
        .onErrorMap(travelling.errors::receive);
  }

  private Object[] withSignature(Object[] words) {
    Object[] all = Arrays.copyOf(words, words.length + 1);
    all[words.length] = signature;
    return all;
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
      Object value = result.form().reader().read(reply, decoding);
      if (value == null && needsValue) {
        throw new IOException("it is null");
      }
      return value;
    } catch (Decoding.Exceeded e) {
      throw new IllegalStateException(
          brief.command() + " has run, but its result " + e.getMessage(), e);
    } catch (IOException | RuntimeException e) {
      throw new IllegalStateException(
          "The reply to %s is not a valid %s: %s. Check that both ends have the same signature"
              .formatted(
                  brief.command(), Types.name(result.value()), Text.printable(Text.reason(e))),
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
        actual.onError(travelling.errors.receive(error));
      } else {
        sentWhole = true;
        client.request(whole, withSignature(words)).subscribe(this);
      }
    }

    @Override
    public void cancel() {
      super.cancel();
      current.cancel();
    }
  }
}
