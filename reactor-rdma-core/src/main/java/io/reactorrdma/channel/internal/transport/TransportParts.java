package io.reactorrdma.channel.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.handler.logging.LogLevel;
import io.netty.handler.logging.LoggingHandler;
import java.util.function.Consumer;
import reactor.netty.Connection;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.logging.AdvancedByteBufFormat;

/** The parts that this library's servers and clients give to Reactor Netty. */
public final class TransportParts {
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

  private TransportParts() {}

  private static boolean hasHttp2Codec() {
    return TransportParts.class.getResource(
            "/io/netty/handler/codec/http2/Http2ConnectionHandler.class")
        != null;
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
