package io.reactorrdma.channel.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.logging.LogLevel;
import io.netty.handler.logging.LoggingHandler;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.endpoint.RdmaSettings;
import java.util.Map;
import java.util.function.Consumer;
import reactor.netty.Connection;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.logging.AdvancedByteBufFormat;

/** Reads and builds the options that {@code RdmaServer} and {@code RdmaClient} both have. */
public final class TransportOptions {
  /**
   * Has a Reactor Netty pool close a connection between two loans, instead of lending it again, and
   * ends an HTTP/2 connection once its streams have ended.
   */
  public static final Consumer<Channel> LEAVE_POOL =
      channel -> {
        Connection.from(channel).markPersistent(false);
        if (hasHttp2Codec()) {
          Http2End.begin(channel);
        }
      };

  private TransportOptions() {}

  private static boolean hasHttp2Codec() {
    return TransportOptions.class.getResource(
            "/io/netty/handler/codec/http2/Http2ConnectionHandler.class")
        != null;
  }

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

  /** Returns the TLS provider that {@code spec} describes. */
  public static SslProvider tls(Consumer<? super SslProvider.SslContextSpec> spec) {
    SslProvider.SslContextSpec builder = SslProvider.builder();
    requireNonNull(spec, "spec").accept(builder);
    return ((SslProvider.Builder) builder).build();
  }
}
