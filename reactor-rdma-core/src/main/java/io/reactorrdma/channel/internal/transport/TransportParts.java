package io.reactorrdma.channel.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.handler.logging.LogLevel;
import io.netty.handler.logging.LoggingHandler;
import java.util.function.Consumer;
import reactor.netty.tcp.SslProvider;
import reactor.netty.transport.logging.AdvancedByteBufFormat;

/** The parts that this library's servers and clients give to Reactor Netty. */
public final class TransportParts {
  private TransportParts() {}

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
