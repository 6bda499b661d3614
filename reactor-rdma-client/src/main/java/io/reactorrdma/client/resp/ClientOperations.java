package io.reactorrdma.client.resp;

import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.resp.internal.CallArguments;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.ProbedCalls;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.connection.internal.polling.CallerSpin;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What can be asked of a {@link RespClient}, which adds how one is built and ended. Thread-safe.
 */
abstract class ClientOperations {
  final ClientConnections connections;

  private final ProbedCalls probed;
  private final CallerSpin spin;
  private final ServiceCalls calls;

  ClientOperations(
      ClientConnections connections,
      List<CommandProbe> probes,
      List<CallInterceptor> interceptors,
      Duration spinTime) {
    this.connections = connections;
    probed = new ProbedCalls(probes, () -> connections.anyChannel().map(TransportKind::of));
    spin = new CallerSpin(spinTime);
    calls = new ServiceCalls(connections.balancer, probed, interceptors);
  }

  /**
   * Sends a command, once for each subscription, and signals the reply on an event loop. A command
   * that is cancelled before it is sent is not sent. If it is cancelled or times out later, its
   * reply goes to Reactor's discard hook.
   *
   * <p>A blocking command runs on a {@linkplain RespClient.Builder#maxDedicatedConnections
   * connection of its own}, so it holds up no other command and keeps no order with them. These are
   * {@code BLPOP}, {@code BRPOP}, {@code BLMOVE}, {@code BRPOPLPUSH}, {@code BLMPOP}, {@code
   * BZPOPMIN}, {@code BZPOPMAX}, {@code BZMPOP}, and {@code XREAD} and {@code XREADGROUP} with
   * {@code BLOCK}. The client's timeout starts when the command's own has run out, and so never if
   * that is 0. Cancelling closes the connection, and the server then drops the command. A reply
   * that the client has read by then goes to the discard hook, but one that is still on its way is
   * lost: where that matters, use {@code BLMOVE} or {@code XREADGROUP}, which keep a copy on the
   * server.
   *
   * <p>{@code WAIT} and {@code WAITAOF} ask about their own connection's writes, so they stay on
   * the shared connection and hold it up, and fail if it has just replaced the one that had the
   * writes. Send them in a {@link #transaction}, with the writes, to avoid both.
   *
   * @param arguments strings (sent as UTF-8), numbers, and byte arrays and {@link ByteBuf}s, which
   *     are not copied. A buffer stays the caller's, to release when the last subscription has
   *     ended. The client retains it until it is sent, so do not change it before the reply
   * @return the reply, which for a null is {@link RespValue#nil}; or a {@link RespException} for an
   *     error reply, a {@link TimeoutException}, a {@link ConnectionLostException}, a {@link
   *     RejectedExecutionException} if too many are pending, or the error that connecting gave
   * @throws IllegalArgumentException for another kind of argument, or a command such as {@code
   *     SUBSCRIBE}, {@code SELECT} or {@code MULTI} that would change the shared connection
   */
  public Mono<RespValue> call(String command, Object... arguments) {
    byte[][] words = Commands.words(command, arguments);
    String name = Commands.nameIfShareable(command, words);
    return CallBuffers.anyLarge(arguments)
        ? CallBuffers.forValue(arguments, buffers -> send(command, name, words, buffers))
        : new QuickReply<>(send(command, name, words, null), spin);
  }

  /**
   * Sends a command as {@link #call} does, and gives its reply as a buffer that the subscriber must
   * release. A string of 32 KiB or more is not copied: the buffer is made of those in which it
   * arrived. The client releases a reply that comes after a cancel or a timeout, and calls no
   * discard hook.
   *
   * @return the reply's {@linkplain RespValue#asBytes bytes}, or nothing for a null; or an error as
   *     from {@link #call}, or an {@link IllegalStateException} for a reply such as an array
   */
  public Mono<ByteBuf> callForBuffer(String command, Object... arguments) {
    byte[][] words = Commands.words(command, arguments);
    String name = Commands.nameIfShareable(command, words);
    return CallBuffers.forBuffer(arguments, buffers -> send(command, name, words, buffers));
  }

  /**
   * Makes a service call, once for each subscription: a command that keeps no order with others, so
   * that it waits for none. It goes to the least busy {@linkplain RespClient.Builder#addresses
   * instance}. Cancelling cancels its handler, and so does the end of its {@link Deadline} or, if
   * it has none, of the client's timeout. A call that may have run is sent again only if it is
   * {@linkplain ServiceCall#idempotent idempotent}. The reply is signalled on an event loop.
   *
   * <p>A server that lacks service calls, such as Valkey, gets the command as from {@link #call}.
   *
   * @param arguments as for {@link #call}. One of them may also be a {@link Publisher} of such
   *     values, which is no word but an <b>upload</b>. It is subscribed to, on an event loop, when
   *     the handler asks for elements, and the client releases its buffers. Its error cancels the
   *     handler and becomes the call's. Only a {@link Deadline} limits the time of a call with an
   *     upload
   * @return the reply; or a {@link CallNotSentException} if the call did not run, a {@link
   *     ConnectionLostException} or a {@link TimeoutException} if it may have run, or a {@link
   *     RespException} if it failed at the server
   * @throws IllegalArgumentException for another kind of argument, or a second upload
   */
  public Mono<RespValue> request(ServiceCall call, Object... arguments) {
    return new QuickReply<>(calls.request(call, new CallArguments(call.name, arguments)), spin);
  }

  /** Makes a {@linkplain #request(ServiceCall, Object...) service call} of a one-word command. */
  public Mono<RespValue> request(String command, Object... arguments) {
    return request(Map.of(), command, arguments);
  }

  /** Makes a service call with {@linkplain ServiceCall#header headers}. */
  public Mono<RespValue> request(Map<String, String> headers, String command, Object... arguments) {
    ServiceCall call = ServiceCall.ofWord(command, headers);
    return new QuickReply<>(calls.request(call, shareable(command, arguments)), spin);
  }

  /** Makes a service call, and gives its reply as {@link #callForBuffer} does. */
  public Mono<ByteBuf> requestForBuffer(ServiceCall call, Object... arguments) {
    return calls.requestForBuffer(call, new CallArguments(call.name, arguments));
  }

  /**
   * Makes a {@linkplain #request(ServiceCall, Object...) service call}, and gives its result
   * element by element. The handler is asked for no more elements than the subscriber has asked
   * for. Once the call has been sent, only a {@link Deadline} limits its time. If the command does
   * not stream, the elements are those of the array that it replies with.
   */
  public Flux<RespValue> stream(ServiceCall call, Object... arguments) {
    return calls.stream(call, new CallArguments(call.name, arguments));
  }

  /** Starts a {@linkplain #stream(ServiceCall, Object...) stream} of a one-word command. */
  public Flux<RespValue> stream(String command, Object... arguments) {
    return stream(Map.of(), command, arguments);
  }

  /** Starts a stream with {@linkplain ServiceCall#header headers}. */
  public Flux<RespValue> stream(Map<String, String> headers, String command, Object... arguments) {
    return calls.stream(ServiceCall.ofWord(command, headers), shareable(command, arguments));
  }

  /**
   * Starts a stream, and gives its elements as buffers that the subscriber must release. One of 32
   * KiB or more is not copied, and a null is an empty buffer. An operator that drops elements needs
   * {@code doOnDiscard} after it.
   */
  public Flux<ByteBuf> streamBuffers(ServiceCall call, Object... arguments) {
    return calls.streamBuffers(call, new CallArguments(call.name, arguments));
  }

  /**
   * Lends a connection that nobody else uses, for {@code WATCH}, {@code MULTI} and {@code EXEC}, or
   * for writes and the {@code WAIT} that follows them.
   *
   * <pre>{@code
   * Mono<RespValue> results = client.transaction(tx -> tx.call("MULTI")
   *     .then(tx.call("DECRBY", "from", 5))
   *     .then(tx.call("INCRBY", "to", 5))
   *     .then(tx.call("EXEC")));
   * }</pre>
   *
   * <p>Each subscription makes a new loan, and calls {@code work} on the connection's event loop.
   * The loan ends when the Mono of {@code work} ends or the subscriber cancels. The connection is
   * then reused only if every command was answered and nothing is left watched, queued or changed
   * on it. Otherwise it is closed, which makes the server discard an unfinished transaction. To try
   * again, retry or repeat the returned Mono, and not a command inside it.
   *
   * @return the result of {@code work}; or, before it is called, a {@link TimeoutException} if no
   *     {@linkplain RespClient.Builder#maxDedicatedConnections connection} is free in time, a
   *     {@link RejectedExecutionException} if too many callers wait, or the error that connecting
   *     gave
   */
  public <T> Mono<T> transaction(Function<? super Transaction, ? extends Mono<? extends T>> work) {
    Objects.requireNonNull(work, "work");
    return Loan.of(connections.dedicated, loan -> work.apply(new Transaction(loan, probed)));
  }

  /**
   * Sends {@code GET}, and gives the value as UTF-8 text, or nothing if there is no such key.
   * Threads, cancelling and errors are as for {@link #call}.
   */
  public Mono<String> get(String key) {
    return QuickReply.through(
        call("GET", key), get -> get.mapNotNull(reply -> reply.isNil() ? null : reply.asString()));
  }

  /**
   * Sends {@code SET}. The value is a string, a number, a byte array or a buffer. Threads,
   * cancelling and errors are as for {@link #call}.
   */
  public Mono<Void> set(String key, Object value) {
    return QuickReply.through(call("SET", key, value), Mono::then);
  }

  /**
   * Sends {@code PUBLISH}, and gives the number of subscriptions that the message went to. Threads,
   * cancelling and errors are as for {@link #call}.
   */
  public Mono<Long> publish(String channel, Object payload) {
    return QuickReply.through(
        call("PUBLISH", channel, payload), reply -> reply.map(RespValue::asLong));
  }

  /**
   * Gives a channel's messages until cancelled, on an event loop or, for messages that were
   * buffered, on the thread that requests them. All subscriptions share one connection, apart from
   * that for commands, and the last subscriber of a channel to cancel unsubscribes from it.
   *
   * <p>The subscription is renewed after a lost connection; what was published meanwhile is missed.
   * A subscriber that falls {@link RespClient.Builder#maxBufferedMessages} behind gets those
   * messages and then an overflow error. The Flux also fails if the server refuses the subscription
   * or the login, or has never been reached. It completes when the client is disposed of.
   */
  public Flux<Message> subscribe(String channel) {
    return subscribe(channel, () -> {});
  }

  /**
   * Subscribes as {@link #subscribe(String)} does, and runs {@code onSubscribed}, on an event loop,
   * each time the server confirms the subscription: at first, and after each gap.
   */
  public Flux<Message> subscribe(String channel, Runnable onSubscribed) {
    return connections.subscriptions.subscribe(channel, false, onSubscribed);
  }

  /**
   * Subscribes as {@link #subscribe(String)} does, to the channels that match a pattern such as
   * {@code news.*}.
   */
  public Flux<Message> psubscribe(String pattern) {
    return psubscribe(pattern, () -> {});
  }

  /**
   * Subscribes as {@link #subscribe(String, Runnable)} does, to the channels that match a pattern.
   */
  public Flux<Message> psubscribe(String pattern, Runnable onSubscribed) {
    return connections.subscriptions.subscribe(pattern, true, onSubscribed);
  }

  /**
   * Gives the RESP3 pushes that arrive among the replies on the shared connection, from the
   * subscription until it is cancelled. It opens no connection. Threads and the buffer are as for
   * {@link #subscribe(String)}. The Flux completes when the client is disposed of, and subscribing
   * to it again after that fails, so that {@code repeat()} ends.
   */
  public Flux<RespValue> pushes() {
    return connections.pushes.flux();
  }

  private static CallArguments shareable(String command, Object[] arguments) {
    CallArguments converted = new CallArguments(List.of(command), arguments);
    Commands.nameIfShareable(command, converted.words);
    return converted;
  }

  private Mono<RespValue> send(
      String command, String name, byte[][] words, @Nullable CallBuffers buffers) {
    return probed.around(connections.call(name, words, buffers), command);
  }
}
