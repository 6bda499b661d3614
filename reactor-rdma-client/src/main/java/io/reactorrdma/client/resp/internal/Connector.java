package io.reactorrdma.client.resp.internal;

import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.internal.options.TransportOptions;
import io.reactorrdma.client.RdmaClient;
import java.net.SocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.tcp.TcpClient;

/** How a client opens a connection. */
public interface Connector {
  /** Connects to an address, or for null to the transport's own. The timeout is the client's. */
  Mono<? extends Connection> connect(Duration timeout, @Nullable SocketAddress address);

  static Connector of(RdmaClient transport) {
    TransportOptions options =
        TransportOptions.DEFAULTS.withFallbackAfter(transport.configuration().fallbackAfter());
    RdmaClient resp =
        transport.configuration().options().containsKey(RdmaChannelOption.PEER)
            ? transport
            : transport.peer(PeerKind.RESP);
    return (timeout, address) ->
        (address == null ? resp : resp.remoteAddress(() -> address))
            .fallbackAfter(options.within(timeout).fallbackAfter())
            .connect();
  }

  static Connector of(TcpClient transport) {
    return (timeout, address) ->
        Mono.defer((address == null ? transport : transport.remoteAddress(() -> address))::connect);
  }
}
