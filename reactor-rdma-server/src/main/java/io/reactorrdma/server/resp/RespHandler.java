package io.reactorrdma.server.resp;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.reactorrdma.metrics.internal.CommandObservations;
import io.reactorrdma.metrics.internal.CommandProbe;
import io.reactorrdma.metrics.internal.CommandTimers;
import io.reactorrdma.metrics.internal.Meters;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.IntrospectionCommands.Description;
import io.reactorrdma.server.resp.internal.Clients;
import io.reactorrdma.server.resp.internal.InProcess;
import io.reactorrdma.server.resp.internal.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.FutureMono;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;

/**
 * Serves commands to Valkey clients, on an {@code RdmaServer} or a {@code TcpServer}. Thread-safe.
 *
 * <pre>{@code
 * RespHandler handler = RespHandler.builder()
 *     .command("GREET", 2, request -> Mono.just(RespValue.bulk("Hello, " + request.string(1))))
 *     .build();
 * RdmaServer.create().port(7000).handle(handler).bindNow();
 * }</pre>
 *
 * <p>One handler may serve several listeners, which then share its client ids and its limits.
 * {@code HELLO}, {@code AUTH}, {@code PING}, {@code ECHO}, {@code QUIT}, {@code RESET}, {@code
 * SELECT}, {@code CLIENT}, {@code COMMAND}, {@code INFO} and {@code CONFIG GET} are built in.
 */
public final class RespHandler implements BiFunction<NettyInbound, NettyOutbound, Publisher<Void>> {
  private final Clients clients;
  private final Router router;
  private final boolean needsLogin;

  private RespHandler(Builder builder) {
    clients = new Clients(builder.limits());
    needsLogin = builder.authenticator != null;
    Builder builtIn =
        builder()
            .include(new ConnectionCommands(builder.authenticator))
            .include(new ServerCommands(clients, builder.sections, builder.config))
            .include(new IntrospectionCommands(builder.descriptions))
            .include(Calls.COMMANDS);
    // The user's routes replace built-in ones.
    builder.routes.forEach(
        (name, route) -> builtIn.routes.put(name, route.intercepted(builder.interceptors)));
    builtIn.withBuffers.addAll(builder.withBuffers);
    List<CommandProbe> probes =
        CommandProbe.chosen(builder.timers, builder.observations, builder.traces);
    router = new Router(builtIn.routes.values(), Set.copyOf(builtIn.withBuffers), probes);
  }

  /** Starts a handler that has only the built-in commands. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Serves one connection until it closes. The server calls this, on the connection's event loop.
   * The handler takes over the connection's input and releases every buffer that it reads.
   *
   * @return a publisher that never ends by itself; the handler closes the connection
   */
  @Override
  public Publisher<Void> apply(NettyInbound inbound, NettyOutbound outbound) {
    inbound.withConnection(
        connection ->
            connection.addHandlerLast(
                "resp", new RespConnection(connection.channel(), router, clients, needsLogin)));
    return outbound.neverComplete();
  }

  /**
   * Connects to this handler inside the process, with no socket and no port, as a unit test may:
   * {@code RespClient.builder(handler.inProcess()).build()}. Commands are encoded as on a network.
   *
   * @return a Mono that gives a new connection to each subscriber, who must close it. Each has a
   *     daemon thread of its own until then
   */
  public Mono<Connection> inProcess() {
    return InProcess.connect(channel -> new RespConnection(channel, router, clients, needsLogin));
  }

  /**
   * Refuses new clients and new commands, answers the commands that have started, and closes each
   * connection. The listeners stay open, so dispose of them first. It may be called from any
   * thread.
   *
   * @return a Mono that does this when subscribed to, and completes when every connection has
   *     closed, on the event loop of the last one. Cancelling it, as a timeout does, closes the
   *     remaining connections without waiting for their handlers
   */
  public Mono<Void> shutdown() {
    return Flux.defer(() -> Flux.fromIterable(clients.close()))
        .flatMap(
            connection -> {
              connection.closeGracefully();
              return FutureMono.from(connection.channel.closeFuture());
            },
            Integer.MAX_VALUE)
        .doOnCancel(() -> clients.list().forEach(connection -> connection.channel.close()))
        .then();
  }

  /**
   * Collects routes and limits. Not thread-safe.
   *
   * <p>A route's <b>name</b> is one word, or two for a subcommand ({@code "ORDER GET"}), and is
   * matched in any case. It replaces a built-in of the same name. Its <b>arity</b> is Valkey's: the
   * number of words, name included, so 2 for {@code GET key}; or, if negative, the least number.
   *
   * <p>What is said here of order holds for ordinary commands. A <b>service call</b>, which {@code
   * RespClient.request} makes to any route, starts at once and is answered when it ends.
   *
   * <p>A <b>handler</b> is called on an event loop, and must not block. If it fails with a {@link
   * RespException}, the client gets that error. Any other failure, or no value, is logged and
   * answered with a general error. The connection goes on either way, except that it closes after
   * the answer to an {@link OutOfMemoryError}.
   */
  public static final class Builder {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

    private final Map<String, Route> routes = new LinkedHashMap<>();
    private final Map<String, Description> descriptions = new HashMap<>();
    private final Set<String> withBuffers = new HashSet<>();
    private final List<ServerCommands.Section> sections = new ArrayList<>();
    private final Map<String, String> config = new LinkedHashMap<>();
    private final List<RequestInterceptor> interceptors = new ArrayList<>();
    private @Nullable Authenticator authenticator;
    private @Nullable CommandProbe timers;
    private @Nullable CommandProbe observations;
    private @Nullable CommandProbe traces;
    private int maxClients = 10_000;
    private int maxInFlight = 128;
    private int maxCalls = 16_384;
    private long maxRequestBytes = Math.min(1L << 30, HEAP_BYTES / 8);
    private long maxOutputBytes = Math.min(128L << 20, HEAP_BYTES / 6);
    private long maxBufferedBytes = HEAP_BYTES / 3;
    private Duration stallTimeout = Duration.ofSeconds(10);

    private Builder() {}

    /**
     * Adds a command that may take time. The connection's next command starts only when this one
     * has its reply. If the client leaves, the Mono is cancelled.
     *
     * @throws IllegalArgumentException if the name is malformed or already has a route, or if the
     *     arity is too small to count the name
     */
    public Builder command(
        String name, int arity, Function<Request, ? extends Mono<? extends RespValue>> handler) {
      return add(name, arity, Route.Kind.SEQUENTIAL, handler);
    }

    /**
     * Adds a command that may run beside the concurrent commands next to it on its connection.
     * Replies keep their order, and any other command waits for all those before it.
     *
     * @throws IllegalArgumentException if the name is malformed or already has a route, or if the
     *     arity is too small to count the name
     */
    public Builder concurrent(
        String name, int arity, Function<Request, ? extends Mono<? extends RespValue>> handler) {
      return add(name, arity, Route.Kind.CONCURRENT, handler);
    }

    /**
     * Adds a command whose reply is ready at once. This is the fastest kind: it uses no Mono.
     *
     * @throws IllegalArgumentException if the name is malformed or already has a route, or if the
     *     arity is too small to count the name
     */
    public Builder immediate(
        String name, int arity, Function<Request, ? extends RespValue> handler) {
      return add(name, arity, Route.Kind.IMMEDIATE, handler);
    }

    /**
     * Lets a command answer {@code RespClient.stream} element by element, under the caller's
     * demand. Every other caller gets the command's own reply, which is usually an array of the
     * same elements. Elements may be signalled on any thread, and are requested on that thread or
     * on the event loop.
     *
     * @throws IllegalArgumentException unless {@link #command} or {@link #concurrent} has added
     *     that name
     */
    public Builder streaming(
        String name, Function<Request, ? extends Publisher<? extends RespValue>> handler) {
      Route route = routes.get(Route.nameOf(name));
      if (route == null || route.kind() == Route.Kind.IMMEDIATE) {
        throw new IllegalArgumentException(
            "First add '" + name + "' with command or concurrent, for callers who cannot stream");
      }
      routes.put(route.name(), route.withStream(handler));
      return this;
    }

    /**
     * Describes a command for {@code COMMAND DOCS}, from which valkey-cli takes its help. A handler
     * with no description does not have {@code COMMAND DOCS}.
     *
     * @param arguments their names, as {@code key}, {@code [limit]} for one that may be left out,
     *     or {@code [ids...]} for any number
     * @throws IllegalArgumentException if no route of that name has been added
     */
    public Builder describe(String name, String summary, String... arguments) {
      descriptions.put(
          added(name).name(), new Description(Objects.requireNonNull(summary), List.of(arguments)));
      return this;
    }

    /**
     * Names the service and the method that a command stands for, in metrics and traces.
     *
     * @throws IllegalArgumentException if no route of that name has been added
     */
    public Builder named(String command, String service, String method) {
      Route route = added(command);
      routes.put(route.name(), route.named(new CommandProbe.Operation(service, method)));
      return this;
    }

    /**
     * Adds an interceptor around every route of this builder, whenever it is added, but not around
     * the built-in commands. The first interceptor is the outermost.
     */
    public Builder interceptor(RequestInterceptor interceptor) {
      interceptors.add(Objects.requireNonNull(interceptor));
      return this;
    }

    /**
     * Leaves a command's arguments of 32 KiB or more in the buffers in which they arrive, so that
     * {@link Request#retainedBuffer} gives them with no copy. The server releases those buffers
     * when the command has been answered or its client has left. Reading such an argument from the
     * {@link Request} after that throws {@link IllegalStateException}.
     *
     * @param command one word. It stands for all of its subcommands too
     * @throws IllegalArgumentException if no route that has been added starts with that word
     */
    public Builder bufferArguments(String command) {
      String name = Route.nameOf(command);
      if (routes.values().stream().noneMatch(route -> route.command().equals(name))) {
        throw new IllegalArgumentException(
            "No route starts with the word '%s'; add the route first, and give only the first word of its name"
                .formatted(command));
      }
      withBuffers.add(name);
      return this;
    }

    /**
     * Adds a set of commands, such as a {@code Cache}, by calling its {@link CommandSet#addTo} now.
     */
    public Builder include(CommandSet commands) {
      commands.addTo(this);
      return this;
    }

    /**
     * Adds fields to a section of {@code INFO}, which is created if it is new. The supplier is
     * called on an event loop for each such command, so it must be thread-safe and must not block.
     */
    public Builder info(String section, Supplier<? extends Map<String, ?>> fields) {
      sections.add(new ServerCommands.Section(section, Objects.requireNonNull(fields)));
      return this;
    }

    /**
     * Adds a parameter for {@code CONFIG GET} to report, or replaces a built-in one. It changes
     * nothing else about the server.
     */
    public Builder config(String name, String value) {
      config.put(name.toLowerCase(Locale.ROOT), Objects.requireNonNull(value));
      return this;
    }

    /**
     * Makes clients log in before any command but {@code AUTH}, {@code HELLO}, {@code QUIT} and
     * {@code RESET}. By default they need not.
     */
    public Builder authenticator(Authenticator authenticator) {
      this.authenticator = Objects.requireNonNull(authenticator);
      return this;
    }

    /**
     * Sets how many clients may be connected; others get an error. The default is 10,000.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxClients(int count) {
      maxClients = (int) positive("maxClients", count);
      return this;
    }

    /**
     * Sets how many concurrent commands a connection may have unanswered. The default is 128.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxInFlight(int count) {
      maxInFlight = (int) positive("maxInFlight", count);
      return this;
    }

    /**
     * Sets how many service calls and streams a connection may have running. The client holds
     * further ones back. The default is 16,384.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxCalls(int count) {
      maxCalls = (int) positive("maxCalls", count);
      return this;
    }

    /**
     * Sets the size of the largest request; a larger one is skipped, and gets an error. The default
     * is an eighth of the heap, and at most 1 GiB.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxRequestBytes(long bytes) {
      maxRequestBytes = positive("maxRequestBytes", bytes);
      return this;
    }

    /**
     * Sets how much unread output a client may have before its commands stop being read. The
     * default is a sixth of the heap, and at most 128 MiB.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxOutputBytes(long bytes) {
      maxOutputBytes = positive("maxOutputBytes", bytes);
      return this;
    }

    /**
     * Sets how much all clients together may hold in requests and unread output. Past it, the one
     * that holds most is disconnected. The default is a third of the heap.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder maxBufferedBytes(long bytes) {
      maxBufferedBytes = positive("maxBufferedBytes", bytes);
      return this;
    }

    /**
     * Sets how long a client may read nothing, while its output is full or its connection is
     * closing, before it is disconnected. The default is 10 seconds.
     *
     * @throws IllegalArgumentException if the value is not positive
     */
    public Builder stallTimeout(Duration timeout) {
      positive("stallTimeout", timeout.toNanos());
      stallTimeout = timeout;
      return this;
    }

    /**
     * Times each command, as {@code reactor.rdma.server.commands}. By default nothing is timed, and
     * Micrometer need not be on the class path.
     */
    public Builder metrics(MeterRegistry registry) {
      timers = new CommandTimers(registry, Meters.SERVER_COMMANDS);
      return this;
    }

    /**
     * Makes an observation of each command, named {@code reactor.rdma.server.command}. It is
     * current while the handler is called, and is in the context of the handler's Mono.
     */
    public Builder observations(ObservationRegistry registry) {
      observations = new CommandObservations(registry, CommandObservations.SERVER);
      return this;
    }

    /**
     * Makes {@linkplain #observations observations} of service calls alone, so that a trace spans
     * caller and handler while other commands pay nothing.
     */
    public Builder traces(ObservationRegistry registry) {
      traces = CommandObservations.ofCalls(registry, CommandObservations.SERVER);
      return this;
    }

    /** Creates the handler. Later changes to this builder do not affect it. */
    public RespHandler build() {
      return new RespHandler(this);
    }

    private Limits limits() {
      return new Limits(
          maxClients,
          maxInFlight,
          maxCalls,
          maxRequestBytes,
          maxOutputBytes,
          maxBufferedBytes,
          stallTimeout);
    }

    private Route added(String name) {
      Route route = routes.get(Route.nameOf(name));
      if (route == null) {
        throw new IllegalArgumentException("There is no route for '" + name + "'; add it first");
      }
      return route;
    }

    private Builder add(String name, int arity, Route.Kind kind, Function<Request, ?> handler) {
      Route route =
          new Route(
              Route.nameOf(name),
              arity,
              kind,
              Objects.requireNonNull(handler),
              null,
              CommandProbe.Operation.UNNAMED);
      int nameWords = route.name().contains("|") ? 2 : 1;
      if (Math.abs(route.arity()) < nameWords) {
        throw new IllegalArgumentException(
            "The arity of '%s' counts its name: with no arguments, it is %d"
                .formatted(route.name(), nameWords));
      } else if (routes.putIfAbsent(route.name(), route) != null) {
        throw new IllegalArgumentException("There is already a route for '" + route.name() + "'");
      }
      return this;
    }

    private static long positive(String setting, long value) {
      if (value <= 0) {
        throw new IllegalArgumentException(setting + " must be more than 0, not " + value);
      }
      return value;
    }
  }
}
