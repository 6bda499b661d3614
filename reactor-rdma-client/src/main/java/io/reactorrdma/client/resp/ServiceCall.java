package io.reactorrdma.client.resp;

import static java.util.Objects.requireNonNull;

import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.internal.Text;
import io.reactorrdma.metrics.internal.CommandProbe.Operation;
import io.reactorrdma.resp.internal.CallFrames;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Describes a service call, apart from its arguments. Immutable: each method that changes something
 * returns a new description, so one can be kept and used for many calls.
 *
 * <pre>{@code
 * ServiceCall find = ServiceCall.of("ORDERS FIND").header("tenant", "tea-shop").idempotent();
 * Mono<RespValue> order = client.request(find, 42);
 * }</pre>
 */
public final class ServiceCall {
  private static final byte[][] NO_HEADERS = {};

  /** What {@link #with} puts in a context. */
  private record Change(Function<ServiceCall, ServiceCall> function) {}

  /** One word, or two. */
  final List<String> name;

  /** Names and values in turn. */
  final byte[][] headerWords;

  final Operation operation;
  final @Nullable Consumer<Map<String, String>> replyListener;
  private final boolean idempotent;

  private ServiceCall(
      List<String> name,
      byte[][] headerWords,
      boolean idempotent,
      Operation operation,
      @Nullable Consumer<Map<String, String>> replyListener) {
    this.name = name;
    this.headerWords = headerWords;
    this.idempotent = idempotent;
    this.operation = operation;
    this.replyListener = replyListener;
  }

  /**
   * Describes a call of a command, which is one word, or two with a space between them.
   *
   * @throws IllegalArgumentException for any other name, or for a command such as {@code SELECT}
   *     that would change the connection
   */
  public static ServiceCall of(String command) {
    List<String> name = List.of(command.split(" ", -1));
    if (name.size() > 2 || name.contains("")) {
      throw new IllegalArgumentException(
          "A command's name is one or two words, not '" + Text.printable(command) + "'");
    }
    Commands.nameIfShareable(
        name.get(0), Commands.words(name.get(0), name.stream().skip(1).toArray()));
    return new ServiceCall(name, NO_HEADERS, false, Operation.UNNAMED, null);
  }

  /** Describes a call whose first word is any text. */
  static ServiceCall ofWord(String word, Map<String, String> headers) {
    ServiceCall call = new ServiceCall(List.of(word), NO_HEADERS, false, Operation.UNNAMED, null);
    for (Map.Entry<String, String> header : headers.entrySet()) {
      call = call.header(header.getKey(), header.getValue());
    }
    return call;
  }

  /**
   * Returns what writes a change into Reactor's context. Every service call that is subscribed to
   * with that context is changed before the interceptors see it, those of typed clients included.
   *
   * <pre>{@code
   * orders.find(42).contextWrite(ServiceCall.with(call -> call.header("tenant", "tea-shop")))
   * }</pre>
   */
  public static Function<Context, Context> with(UnaryOperator<ServiceCall> change) {
    requireNonNull(change, "change");
    return context -> {
      Change outer = context.getOrDefault(Change.class, null);
      return context.put(
          Change.class, new Change(outer == null ? change : outer.function.andThen(change)));
    };
  }

  /**
   * Adds a header, or replaces the one of exactly that name. A server that lacks service calls is
   * sent no headers.
   *
   * @throws IllegalArgumentException past 32 headers, or 16 KiB of names and values
   */
  public ServiceCall header(String name, String value) {
    return withHeaders(CallFrames.withOwnHeader(headerWords, name, value));
  }

  /**
   * Says that running the call twice does no harm. If its instance is lost or falls silent, it is
   * then {@linkplain RespClient.Builder#maxRetries sent again}, unless an element of its stream or
   * of its upload has already travelled.
   */
  public ServiceCall idempotent() {
    return new ServiceCall(name, headerWords, true, operation, replyListener);
  }

  /** Names the service and the method that the call stands for, in metrics and traces. */
  public ServiceCall named(String service, String method) {
    return new ServiceCall(
        name, headerWords, idempotent, new Operation(service, method), replyListener);
  }

  /**
   * Adds a listener for the reply's headers. It is called only if there are some, on an event loop,
   * before the reply, element or error that they come with, and again if a stream changes them. If
   * it throws, the call fails.
   */
  public ServiceCall onReplyHeaders(Consumer<? super Map<String, String>> listener) {
    Consumer<Map<String, String>> all =
        replyListener == null ? listener::accept : replyListener.andThen(listener);
    return new ServiceCall(name, headerWords, idempotent, operation, all);
  }

  /** Returns the command's name, as it was given. */
  public String command() {
    return String.join(" ", name);
  }

  /** Returns the headers, in a map that cannot be changed. */
  public Map<String, String> headers() {
    return CallFrames.headers(headerWords, 0, headerWords.length);
  }

  /** Tells whether the call is {@link #idempotent}. */
  public boolean isIdempotent() {
    return idempotent;
  }

  /** Returns the service that the call was {@link #named} for, or null. */
  public @Nullable String service() {
    return operation.equals(Operation.UNNAMED) ? null : operation.service();
  }

  /** Returns the method that the call was {@link #named} for, or null. */
  public @Nullable String method() {
    return operation.equals(Operation.UNNAMED) ? null : operation.method();
  }

  /** Names the command but not the headers, which may be secret. */
  @Override
  public String toString() {
    return "a call of " + Text.printable(command());
  }

  ServiceCall changedBy(ContextView context) {
    Change change = context.getOrDefault(Change.class, null);
    return change == null ? this : requireNonNull(change.function.apply(this));
  }

  ServiceCall withHeaders(byte[][] words) {
    return new ServiceCall(name, words, idempotent, operation, replyListener);
  }
}
