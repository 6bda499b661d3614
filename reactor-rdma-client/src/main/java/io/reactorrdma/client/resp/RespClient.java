package io.reactorrdma.client.resp;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.internal.options.HostAndPort;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.internal.Addresses;
import io.reactorrdma.client.resp.internal.Connector;
import io.reactorrdma.client.resp.internal.Settings;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandTimers;
import io.reactorrdma.metrics.internal.Meters;
import io.reactorrdma.resp.RespVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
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
 * twice, unless it is an idempotent service call. Replies are signalled on an event loop, so do not
 * block in what follows them.
 */
public final class RespClient extends ClientOperations implements Disposable {
  private RespClient(Builder builder) {
    super(
        builder.connections(),
        CommandProbe.chosen(builder.timers, builder.observations, builder.traces),
        List.copyOf(builder.interceptors),
        builder.spinTime);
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

  /**
   * Collects a client's settings. It is not thread-safe. A method throws {@link
   * IllegalArgumentException} for a value out of range: a count must be positive, a database must
   * not be negative, and a duration must be from 1 ms to 3,650 days.
   */
  public static final class Builder {
    private static final Duration LONGEST = Duration.ofDays(3650);

    private final Connector connector;
    private final @Nullable ClientTransportConfig<?> transport;
    private final List<CallInterceptor> interceptors = new ArrayList<>();
    private @Nullable Publisher<? extends Collection<String>> addresses;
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
    private int maxRetries = 2;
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
      atLeast(1, addresses.length, "The number of addresses");
      Stream.of(addresses).forEach(HostAndPort::parse);
      return addresses(Mono.just(List.of(addresses)));
    }

    /**
     * Takes the {@linkplain #addresses(String...) instances} from a publisher, each of whose
     * elements lists them all. An instance that leaves the list gets no new calls, and finishes
     * those that it has. The client subscribes when it is first used, on a thread that may block,
     * and cancels when it is disposed of. The last list stays in use after the end, and after an
     * error, which the client logs before it subscribes again a second later.
     *
     * @throws IllegalStateException if the builder was given a connector, and not a transport
     */
    public Builder addresses(Publisher<? extends Collection<String>> addresses) {
      if (transport == null) {
        throw new IllegalStateException(
            "A connector chooses its own address; build the client from an RdmaClient or TcpClient");
      }
      this.addresses = Objects.requireNonNull(addresses, "addresses");
      return this;
    }

    /** Adds an interceptor around every service call. The first is the outermost. */
    public Builder interceptor(CallInterceptor interceptor) {
      interceptors.add(Objects.requireNonNull(interceptor, "interceptor"));
      return this;
    }

    /**
     * Sets how often a service call may be sent again: an {@linkplain ServiceCall#idempotent
     * idempotent} one whose instance was lost or silent, or any that its server refused to start.
     * The default is 2, and 0 is allowed. Beyond a reserve of 1,000, the client makes at most one
     * retry for every ten calls.
     */
    public Builder maxRetries(int count) {
      maxRetries = atLeast(0, count, "maxRetries");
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
     * The defaults are 20 ms and 2 seconds. While service calls are made, their instances are
     * dialled at least every 400 ms.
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

    private ClientConnections connections() {
      boolean direct = transport != null && !transport.hasProxy();
      return new ClientConnections(
          settings(), new Addresses(addresses, connector, timeout, direct));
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
          maxRetries,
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
