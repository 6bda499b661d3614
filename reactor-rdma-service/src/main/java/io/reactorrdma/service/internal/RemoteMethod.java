package io.reactorrdma.service.internal;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.internal.DeadlineScope;
import io.reactorrdma.internal.Text;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.service.internal.form.Forms;
import io.reactorrdma.service.internal.form.HeapBudget;
import io.reactorrdma.service.internal.form.Types;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Makes the service calls of one method of a client. Immutable. */
final class RemoteMethod {
  private final RespClient client;
  private final Method method;
  private final String name;
  private final MethodParameters parameters;
  private final Result result;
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
    String[] names = command.split(" ", 2);
    name = names[0];
    ServiceMethod travelling = ServiceMethod.of(command, method, method, owner, forms);
    parameters = travelling.parameters();
    result = travelling.result();
    returned = Types.raw(Types.result(method, owner));
    needsValue =
        result.kind() == Result.Kind.STREAM
            || (method.getReturnType().isPrimitive() && returned != Void.class);
    if (result.kind() != Result.Kind.PLAIN
        && !returned.isAssignableFrom(Mono.class)
        && !returned.isAssignableFrom(Flux.class)
        && !returned.isAssignableFrom(CompletableFuture.class)) {
      throw new IllegalArgumentException(
          "A client cannot make a " + returned.getName() + ". Use Mono, Flux or CompletableFuture");
    }
    try {
      // The client checks the name now, and sends nothing without a subscriber.
      Mono<RespValue> unused =
          client.request(name, Arrays.copyOfRange(names, 1, names.length, Object[].class));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(ServiceProxy.reserved(command), e);
    }
    String text = travelling.signature().text();
    String fingerprint = Signature.fingerprint(text);
    brief = Map.of(Signature.HEADER, fingerprint);
    whole = Map.of(Signature.HEADER, text);
    asksForWhole = Signature.unknown(fingerprint);
  }

  @Nullable Object call(Object[] arguments) throws Throwable {
    Object[] words = parameters.write(arguments);
    // A blocking handler may chain calls, of which the later ones start on an event loop.
    DeadlineScope scope = DeadlineScope.current();
    if (result.kind() == Result.Kind.STREAM) {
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
              Mono<Object> read =
                  first
                      .onErrorResume(
                          error ->
                              asksForWhole(error)
                                  ? client.request(whole, name, words)
                                  : Mono.error(error))
                      .mapNotNull(this::read);
              return scope == null ? read : read.contextWrite(scope::addTo);
            });
    return switch (result.kind()) {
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
    try {
      Object value = result.form().fromWholeReply(reply);
      if (value == null && needsValue) {
        throw new IOException("it is null");
      }
      return value;
    } catch (HeapBudget.Exceeded e) {
      throw new IllegalStateException(name + " has run, but its result " + e.getMessage(), e);
    } catch (IOException | RuntimeException e) {
      throw new IllegalStateException(
          "The reply to %s is not a valid %s: %s. Check that both ends have the same signature"
              .formatted(
                  name, Types.name(result.value()), Text.printable(String.valueOf(e.getMessage()))),
          e);
    }
  }
}
