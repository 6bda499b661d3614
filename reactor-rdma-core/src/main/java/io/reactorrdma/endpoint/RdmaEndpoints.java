package io.reactorrdma.endpoint;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.reactorrdma.endpoint.internal.connection.Providers;
import io.reactorrdma.endpoint.internal.loop.DefaultLoops;
import java.net.InetSocketAddress;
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
  private final RdmaSettings settings;
  private final Supplier<EventLoopGroup> loops;
  private final @Nullable InetSocketAddress source;

  private RdmaEndpoints(
      RdmaSettings settings, Supplier<EventLoopGroup> loops, @Nullable InetSocketAddress source) {
    this.settings = settings;
    this.loops = loops;
    this.source = source;
  }

  public static RdmaEndpoints create() {
    return new RdmaEndpoints(RdmaSettings.defaults(), DefaultLoops::group, null);
  }

  /** Changes the settings. Those that speak of a channel have no effect on endpoints. */
  public RdmaEndpoints settings(UnaryOperator<RdmaSettings> change) {
    return new RdmaEndpoints(requireNonNull(change.apply(settings), "settings"), loops, source);
  }

  /** Sets the loops on which endpoints poll and signal. */
  public RdmaEndpoints runOn(EventLoopGroup loops) {
    requireNonNull(loops, "loops");
    return new RdmaEndpoints(settings, () -> loops, source);
  }

  /** Sets the local address from which to connect. */
  public RdmaEndpoints source(InetSocketAddress source) {
    return new RdmaEndpoints(settings, loops, requireNonNull(source, "source"));
  }

  /** Listens. Port 0 picks a free port. */
  public Mono<RdmaListener> listen(InetSocketAddress address) {
    return Mono.fromCallable(() -> Providers.checked(address))
        .flatMap(checked -> RdmaListener.bind(checked, settings, loops.get()));
  }

  /**
   * Resolves the address and the route, and makes a queue pair. Memory can then be registered and
   * receives posted, before {@link RdmaEndpoint#connect()}.
   */
  public Mono<RdmaEndpoint> resolve(InetSocketAddress remote) {
    return Mono.fromCallable(() -> Providers.checked(remote))
        .flatMap(
            checked ->
                RdmaEndpoint.open(
                    loops.get().next(),
                    Providers.of(checked, settings),
                    checked,
                    settings,
                    false,
                    connection -> connection.resolve(source)));
  }
}
