package io.reactorrdma.client.resp;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.netty.buffer.ByteBuf;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.CallBuffers;
import io.reactorrdma.client.resp.internal.Commands;
import io.reactorrdma.client.resp.internal.Connector;
import io.reactorrdma.client.resp.internal.ProbedCalls;
import io.reactorrdma.client.resp.internal.QuickReply;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.connection.internal.polling.CallerSpin;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandTimers;
import io.reactorrdma.metrics.internal.Meters;
import io.reactorrdma.resp.Deadline;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.resp.RespVersion;
import io.reactorrdma.resp.internal.CallFrames;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.tcp.TcpClient;
import reactor.netty.transport.ClientTransportConfig;

/**
 * A client for Valkey, or any RESP server, over RDMA or TCP. Thread-safe: share one, and the
 * commands of all threads are pipelined on one connection.
 *
 * <pre>{@code
 * RespClient client = RespClient.builder(RdmaClient.create().host("10.0.0.1").port(6379)).build();
 * Mono<String> value = client.set("greeting", "hello").then(client.get("greeting"));
 * }</pre>
 *
 * <p>It connects on first use, and again after losing its connection. It never sends a command
 * twice. Replies are signalled on an event loop, so do not block in what follows them.
 */
public final class RespClient implements Disposable {
  private final ClientConnections connections;
  private final ProbedCalls probed;
  private final CallerSpin spin;

  private RespClient(Builder builder) {
    spin = new CallerSpin(builder.spinTime);
    probed =
        new ProbedCalls(
            CommandProbe.chosen(builder.timers, builder.observations, builder.traces),
            this::transport);
    Settings settings = builder.settings();
    boolean direct = builder.transport != null && !builder.transport.hasProxy();
    connections =
        new ClientConnections(
            settings,
            new Addresses(builder.addresses, builder.connector, settings.timeout(), direct));
  }

  /**
   * Starts a client that connects as {@code transport} does: in its mode, and with its TLS. A
   * fallback to TCP comes after half of the {@linkplain Builder#timeout timeout} at the latest.
   */
  public static Builder builder(RdmaClient transport) {
    Builder builder = new Builder(Connector.of(transport), transport.configuration());
    builder.spinTime = transport.configuration().settings().spinTime();
    return builder;
  }

  /** Starts a client that connects over TCP, as {@code transport} does. */
  public static Builder builder(TcpClient transport) {
    return new Builder(Connector.of(transport), transport.configuration());
  }

  /**
   * Starts a client that subscribes to {@code connector} each time that it needs a connection. Each
   * subscription must give a new connection, which the client then owns and closes.
   */
  public static Builder builder(Mono<? extends Connection> connector) {
    Objects.requireNonNull(connector, "connector");
    return new Builder((timeout, address) -> connector, null);
  }

  /**
   * Sends a command, once for each subscription, and signals the reply on an event loop. A command
   * that is cancelled before it is sent is not sent. If it is cancelled or times out later, its
   * reply goes to Reactor's discard hook.
   *
   * <p>A blocking command runs on a {@linkplain Builder#maxDedicatedConnections connection of its
   * own}, so it holds up no other command and keeps no order with them. These are {@code BLPOP},
   * {@code BRPOP}, {@code BLMOVE}, {@code BRPOPLPUSH}, {@code BLMPOP}, {@code BZPOPMIN}, {@code
   * BZPOPMAX}, {@code BZMPOP}, and {@code XREAD} and {@code XREADGROUP} with {@code BLOCK}. The
   * client's timeout starts when the command's own has run out, and so never if that is 0.
   * Cancelling closes the connection, and the server then drops the command. A reply that the
   * client has read by then goes to the discard hook, but one that is still on its way is lost:
   * where that matters, use {@code BLMOVE} or {@code XREADGROUP}, which keep a copy on the server.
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
   * that it waits for none. It goes to the least busy {@linkplain Builder#addresses instance}.
   * Cancelling cancels its handler, and so does the end of the client's timeout or of an earlier
   * {@link Deadline}. A call that may have run is never sent again.
   *
   * <p>A server that lacks service calls, such as Valkey, gets the command as from {@link #call}.
   * Threads, arguments and errors are as for {@link #call}, but buffers are copied now.
   */
  public Mono<RespValue> request(String command, Object... arguments) {
    return request(Map.of(), command, arguments);
  }

  /**
   * Makes a service call with headers, which its handler reads with {@code Request.header}. A
   * server that lacks service calls is not sent them.
   *
   * @throws IllegalArgumentException if there are more than 32 headers
   */
  public Mono<RespValue> request(Map<String, String> headers, String command, Object... arguments) {
    byte[][] words = Commands.serviceWords(command, arguments);
    return new QuickReply<>(
        probed.aroundRequest(
            all -> connections.balancer.request(words, all), command, CallFrames.own(headers)),
        spin);
  }

  /**
   * Makes a service call as {@link #request} does, and gives its result element by element. The
   * handler is asked for no more elements than the subscriber has asked for. Once the call has been
   * sent, only a {@link Deadline} limits its time. If the command does not stream, the elements are
   * those of the array that it replies with.
   */
  public Flux<RespValue> stream(String command, Object... arguments) {
    return stream(Map.of(), command, arguments);
  }

  /** Starts a stream with headers, as {@link #request(Map, String, Object...)} makes a call. */
  public Flux<RespValue> stream(Map<String, String> headers, String command, Object... arguments) {
    byte[][] words = Commands.serviceWords(command, arguments);
    return probed.aroundStream(
        all -> connections.balancer.stream(words, all), command, CallFrames.own(headers));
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
   *     {@linkplain Builder#maxDedicatedConnections connection} is free in time, a {@link
   *     RejectedExecutionException} if too many callers wait, or the error that connecting gave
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
   * A subscriber that falls {@link Builder#maxBufferedMessages} behind gets those messages and then
   * an overflow error. The Flux also fails if the server refuses the subscription or the login, or
   * has never been reached. It completes when the client is disposed of.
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

  /**
   * Returns what carries the commands now, or nothing while there is no connection for them, as
   * before the first. In mode {@code AUTO}, a connection that has fallen back stays on TCP for as
   * long as it lasts.
   */
  public Optional<TransportKind> transport() {
    return connections.anyChannel().map(TransportKind::of);
  }

  /**
   * Closes the connections, without waiting for them. Pending commands fail, subscriptions
   * complete, and later ones of both fail with an {@link IllegalStateException}.
   */
  @Override
  public void dispose() {
    connections.dispose();
  }

  /** Tells whether {@link #dispose} has been called. */
  @Override
  public boolean isDisposed() {
    return connections.isDisposed();
  }

  private Mono<RespValue> send(
      String command, String name, byte[][] words, @Nullable CallBuffers buffers) {
    return probed.around(connections.call(name, words, buffers), command);
  }

  /**
   * Collects a client's settings. It is not thread-safe. A method throws {@link
   * IllegalArgumentException} for a value out of range: a count must be positive, a database must
   * not be negative, and a duration must be from 1 ms to 3,650 days.
   */
  public static final class Builder {
    private static final Duration LONGEST = Duration.ofDays(3650);

    private final Connector connector;
    private final @Nullable ClientTransportConfig<?> transport;
    private List<InetSocketAddress> addresses = List.of();
    private RespVersion version = RespVersion.RESP3;
    private String user = "default";
    private @Nullable String password;
    private @Nullable String name;
    private @Nullable CommandProbe timers;
    private @Nullable CommandProbe observations;
    private @Nullable CommandProbe traces;
    private Duration spinTime = Duration.ZERO;
    private int database;
    private Duration timeout = Duration.ofSeconds(30);
    private int maxPending = 65_536;
    private int maxDedicatedConnections = 16;
    private int maxBufferedMessages = 8192;
    private Duration minBackoff = Duration.ofMillis(20);
    private Duration maxBackoff = Duration.ofSeconds(2);

    private Builder(Connector connector, @Nullable ClientTransportConfig<?> transport) {
      this.connector = connector;
      this.transport = transport;
    }

    /**
     * Names the server's instances, each as {@code host:port}, in place of the transport's address.
     * A name stands for all of its addresses, and is looked up again every 5 seconds while the
     * client is used. Service calls are spread over the instances that answer. Other commands,
     * subscriptions and transactions all go to one instance, and move to the next together if it
     * cannot be reached.
     *
     * @throws IllegalStateException if the builder was given a connector, and not a transport
     */
    public Builder addresses(String... addresses) {
      if (transport == null) {
        throw new IllegalStateException(
            "A connector chooses its own address; build the client from an RdmaClient or TcpClient");
      }
      atLeast(1, addresses.length, "The number of addresses");
      this.addresses = Stream.of(addresses).map(HostAndPort::parse).toList();
      return this;
    }

    /**
     * Sets the version to ask for. The default is RESP3; a server without it is spoken to in RESP2.
     */
    public Builder version(RespVersion version) {
      this.version = Objects.requireNonNull(version, "version");
      return this;
    }

    /** Logs in as the default user, on every connection. By default the client does not log in. */
    public Builder password(String password) {
      return credentials("default", password);
    }

    /** Logs in as a named user, on every connection. */
    public Builder credentials(String user, String password) {
      this.user = Objects.requireNonNull(user, "user");
      this.password = Objects.requireNonNull(password, "password");
      return this;
    }

    /** Sets the name that the server shows in {@code CLIENT LIST}. */
    public Builder name(String name) {
      this.name = Objects.requireNonNull(name, "name");
      return this;
    }

    /** Sets the database to select. The default is 0. */
    public Builder database(int database) {
      this.database = atLeast(0, database, "database");
      return this;
    }

    /**
     * Sets how long a command may take, from subscription to reply, and how long connecting may. A
     * blocking command has this much beyond the time that it asks the server to wait. The default
     * is 30 seconds.
     */
    public Builder timeout(Duration timeout) {
      this.timeout = checked(timeout, "timeout");
      return this;
    }

    /**
     * Sets how many commands may be unanswered; more are refused at once. The default is 65,536.
     */
    public Builder maxPending(int count) {
      maxPending = atLeast(1, count, "maxPending");
      return this;
    }

    /**
     * Sets how many connections may be open for blocking commands and transactions, besides those
     * for other commands and for subscriptions. A caller who finds them all in use waits for up to
     * the {@linkplain #timeout timeout}, and at most {@link #maxPending} callers wait. A connection
     * that stays unused for the timeout is closed. The default is 16.
     */
    public Builder maxDedicatedConnections(int count) {
      maxDedicatedConnections = atLeast(1, count, "maxDedicatedConnections");
      return this;
    }

    /** Sets how many messages or pushes are kept for each slow subscriber. The default is 8,192. */
    public Builder maxBufferedMessages(int count) {
      maxBufferedMessages = atLeast(1, count, "maxBufferedMessages");
      return this;
    }

    /**
     * Sets the pause between attempts to connect, which doubles from {@code min} up to {@code max}.
     * The defaults are 20 ms and 2 seconds.
     */
    public Builder backoff(Duration min, Duration max) {
      if (min.compareTo(max) > 0) {
        throw new IllegalArgumentException("backoff's min, " + min + ", is over its max, " + max);
      }
      minBackoff = checked(min, "backoff");
      maxBackoff = checked(max, "backoff");
      return this;
    }

    /**
     * Times each command, as {@code reactor.rdma.client.commands}. By default nothing is timed, and
     * Micrometer need not be on the class path.
     */
    public Builder metrics(MeterRegistry registry) {
      timers = new CommandTimers(registry, Meters.CLIENT_COMMANDS);
      return this;
    }

    /**
     * Makes an observation of each command, named {@code reactor.rdma.client.command}. Its parent
     * is the observation in the subscriber's context, or else the thread's.
     */
    public Builder observations(ObservationRegistry registry) {
      observations = new CommandObservations(registry, CommandObservations.CLIENT);
      return this;
    }

    /**
     * Makes {@linkplain #observations observations} of service calls alone, so that a trace spans
     * caller and handler while other commands pay nothing.
     */
    public Builder traces(ObservationRegistry registry) {
      traces = CommandObservations.ofCalls(registry, CommandObservations.CLIENT);
      return this;
    }

    /** Creates the client. It does not connect until it is used. */
    public RespClient build() {
      return new RespClient(this);
    }

    private Settings settings() {
      return new Settings(
          version,
          user,
          password,
          name,
          database,
          timeout,
          maxPending,
          maxDedicatedConnections,
          maxBufferedMessages,
          minBackoff,
          maxBackoff);
    }

    private static int atLeast(int least, int value, String setting) {
      if (value < least) {
        throw new IllegalArgumentException(
            setting + " must be at least " + least + ", not " + value);
      }
      return value;
    }

    private static Duration checked(Duration value, String setting) {
      if (value.compareTo(Duration.ofMillis(1)) < 0 || value.compareTo(LONGEST) > 0) {
        throw new IllegalArgumentException(
            setting + " must be from 1 ms to 3,650 days, not " + value);
      }
      return value;
    }
  }
}
