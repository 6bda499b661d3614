package io.reactorrdma.channel.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.logging.LogLevel;
import io.netty.handler.logging.LoggingHandler;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.endpoint.internal.DefaultLoops;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.channel.ChannelOperations;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.logging.AdvancedByteBufFormat;

/** What {@code RdmaServer} and {@code RdmaClient} use unless told otherwise. */
public final class TransportDefaults {
  /** The default loops. They are shared and never shut down, so disposing this does nothing. */
  public static final LoopResources LOOPS =
      new LoopResources() {
        @Override
        public EventLoopGroup onServer(boolean useNative) {
          return DefaultLoops.GROUP;
        }

        @Override
        public boolean daemon() {
          return true;
        }
      };

  private TransportDefaults() {}

  /** Returns the settings among the options. */
  public static RdmaSettings settings(Map<ChannelOption<?>, ?> options) {
    return options.get(RdmaChannelOption.SETTINGS) instanceof RdmaSettings settings
        ? settings
        : RdmaSettings.defaults();
  }

  /** Returns the handler for {@code wiretap(true)}, which logs under the name of {@code owner}. */
  public static LoggingHandler wiretap(Class<?> owner) {
    return AdvancedByteBufFormat.HEX_DUMP.toLoggingHandler(owner.getName(), LogLevel.DEBUG, UTF_8);
  }

  /** Applies a handler to each connection, and disposes of the connection when it terminates. */
  public static Consumer<Connection> applying(
      BiFunction<? super NettyInbound, ? super NettyOutbound, ? extends Publisher<Void>> handler) {
    requireNonNull(handler, "handler");
    return connection ->
        Mono.defer(
                () -> Mono.fromDirect(handler.apply(connection.inbound(), connection.outbound())))
            .subscribe(connection.disposeSubscriber());
  }

  /** Makes ordinary sockets for a group, even where the loops in use would make RDMA channels. */
  public static ChannelFactory<? extends Channel> sockets(
      Class<? extends Channel> type, EventLoopGroup group) {
    return () -> LOOPS.onChannel(type, group);
  }

  /** Returns the TLS provider that {@code spec} describes. */
  public static SslProvider tls(Consumer<? super SslProvider.SslContextSpec> spec) {
    SslProvider.SslContextSpec builder = SslProvider.builder();
    requireNonNull(spec, "spec").accept(builder);
    return ((SslProvider.Builder) builder).build();
  }

  public static ChannelOperations.OnSetup operations() {
    return (connection, observer, message) -> new StreamOperations(connection, observer);
  }
}
