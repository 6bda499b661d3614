package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.reactorrdma.connection.internal.ConnectionPlan;
import io.reactorrdma.connection.internal.Providers;
import io.reactorrdma.connection.internal.RcConnection;
import io.reactorrdma.connection.internal.SharedDomains;
import io.reactorrdma.connection.internal.polling.DefaultLoops;
import io.reactorrdma.endpoint.internal.Handoff;
import io.reactorrdma.endpoint.internal.Signals;
import io.reactorrdma.internal.DropGuard;
import io.reactorrdma.verbs.internal.Capabilities;
import io.reactorrdma.verbs.internal.Device;
import io.reactorrdma.verbs.internal.VerbsProvider;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Where the verbs start: listens for {@link RdmaEndpoint}s, or resolves them. Immutable.
 *
 * <pre>{@code
 * Mono<RdmaListener> listener = RdmaEndpoints.create().listen(address);
 * Mono<RdmaEndpoint> endpoint = RdmaEndpoints.create().resolve(address).flatMap(RdmaEndpoint::connect);
 * }</pre>
 */
public final class RdmaEndpoints {
  private final Plan plan;
  private final Supplier<EventLoopGroup> loops;
  private final @Nullable InetSocketAddress source;

  private RdmaEndpoints(
      Plan plan, Supplier<EventLoopGroup> loops, @Nullable InetSocketAddress source) {
    this.plan = plan;
    this.loops = loops;
    this.source = source;
  }

  /** Returns an instance with the default settings, on the event loops that this library shares. */
  public static RdmaEndpoints create() {
    return new RdmaEndpoints(new Plan(RdmaSettings.defaults(), null), DefaultLoops::group, null);
  }

  /**
   * Returns a copy with changed settings. Those that speak of a channel have no effect on
   * endpoints.
   */
  public RdmaEndpoints settings(UnaryOperator<RdmaSettings> change) {
    RdmaSettings changed = requireNonNull(change.apply(plan.settings()), "settings");
    return new RdmaEndpoints(new Plan(changed, plan.sharing()), loops, source);
  }

  /**
   * Returns a copy whose endpoints form a group that registers the same memory only once. When
   * several of them on one device register the same {@code ByteBuffer}, {@code ByteBuf} or file
   * with the same rights, it is pinned once and has one key. Each still gets a region of its own to
   * close, and the registration ends with the last. Further copies of the result are in the same
   * group; calling this again begins another.
   *
   * <p>The group has one protection domain, so <b>a peer of any of its endpoints can reach every
   * region of the group</b> whose key it learns or guesses, with that region's rights. Use it only
   * for peers that may all have the same access.
   */
  public RdmaEndpoints shareRegistrations() {
    return new RdmaEndpoints(new Plan(plan.settings(), new SharedDomains()), loops, source);
  }

  /**
   * Returns a copy whose listeners and endpoints poll and signal on these loops. The caller shuts
   * the loops down, which closes whatever still runs on them.
   */
  public RdmaEndpoints runOn(EventLoopGroup loops) {
    requireNonNull(loops, "loops");
    return new RdmaEndpoints(plan, () -> loops, source);
  }

  /** Returns a copy that connects from this local address. */
  public RdmaEndpoints source(InetSocketAddress source) {
    return new RdmaEndpoints(plan, loops, requireNonNull(source, "source"));
  }

  /**
   * Listens, anew for each subscriber, and emits the listener on its event loop. Port 0 picks a
   * free port. The subscriber closes the listener; cancelling before it is emitted closes it too.
   *
   * <p>It fails with an {@link java.io.IOException} if the address is unresolved, in use or not
   * local, or if the provider is unavailable.
   */
  public Mono<RdmaListener> listen(InetSocketAddress address) {
    return DropGuard.of(Mono.defer(() -> bind(address, loops.get())), RdmaListener::stop);
  }

  private Mono<RdmaListener> bind(InetSocketAddress address, EventLoopGroup group) {
    EventLoop loop = group.next();
    return Handoff.of(
        Signals.on(loop),
        () -> RdmaListener.bind(Providers.checked(address), plan.settings(), loop, runOn(group)),
        result -> result.thenAccept(RdmaListener::stop));
  }

  /**
   * Resolves the address and the route, makes a queue pair, and emits the endpoint on its event
   * loop. Memory can then be registered and receives posted, before {@link RdmaEndpoint#connect()}.
   * Each subscriber gets an endpoint of its own and closes it; cancelling before it is emitted
   * closes it too.
   *
   * <p>It fails with a {@link java.net.ConnectException} if the peer cannot be reached in time, or
   * an {@link io.reactorrdma.verbs.RdmaException} if the provider is unavailable or lacks
   * resources.
   */
  public Mono<RdmaEndpoint> resolve(InetSocketAddress remote) {
    Callable<VerbsProvider> provider =
        () -> Providers.of(Providers.checked(remote), plan.settings());
    return DropGuard.of(
        Mono.defer(() -> open(provider, remote, false, connection -> connection.resolve(source))),
        RdmaEndpoint::release);
  }

  /** Makes an endpoint, has {@code start} begin its set-up, and emits it when it is ready. */
  Mono<RdmaEndpoint> open(
      Callable<VerbsProvider> findProvider,
      InetSocketAddress remote,
      boolean passive,
      Consumer<RcConnection> start) {
    EventLoop loop = loops.get().next();
    return Handoff.ofCancellable(
        Signals.on(loop),
        () -> {
          VerbsProvider provider = findProvider.call();
          return Handoff.onLoop(
              loop,
              ready -> {
                WorkQueues queues = new WorkQueues(loop, provider, remote, plan.settings(), plan);
                start.accept(queues.connection);
                queues.lifecycle.whenReady(new RdmaEndpoint(queues, passive), ready);
              });
        },
        RdmaEndpoint::release);
  }

  /**
   * What an endpoint's connection is made of.
   *
   * @param sharing null unless the user has asked for {@link RdmaEndpoints#shareRegistrations}
   */
  private record Plan(RdmaSettings settings, @Nullable SharedDomains sharing)
      implements ConnectionPlan {
    /** As many as fit in the smallest entry of a card's send queue. */
    private static final int SCARCE_PIECES = 4;

    @Override
    public ConnectException rejection(String message, byte[] privateData) {
      return new ConnectionRejectedException(message, privateData);
    }

    @Override
    public int receivesOn(Capabilities device, boolean scarce) {
      return settings.queueDepth();
    }

    @Override
    public int pieces(boolean scarce) {
      return scarce ? SCARCE_PIECES : WorkRequest.MOST_RANGES;
    }

    @Override
    public @Nullable Membership join(Device device) throws IOException {
      return sharing == null ? null : sharing.join(device);
    }
  }
}
