package io.reactorrdma.client;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import io.reactorrdma.channel.internal.transport.Fallback;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;

/** Connects over RDMA, or else TCP, for a client and those derived from it. Thread-safe. */
final class AutoConnect {
  private static final long REMEMBER_NS = TimeUnit.SECONDS.toNanos(30);
  private static final int MAX_REMEMBERED = 1024;
  private static final AttributeKey<Boolean> RECORDED =
      AttributeKey.valueOf(AutoConnect.class, "RECORDED");

  private record Target(SocketAddress address, int channelHash) {}

  private record Miss(Throwable cause, long atNs) {}

  /** For a pool, which would otherwise wait for RDMA before each loan of an open TCP connection. */
  private final Map<Target, Miss> misses = new ConcurrentHashMap<>();

  private final LongSupplier clockNs;

  AutoConnect(LongSupplier clockNs) {
    this.clockNs = clockNs;
  }

  Mono<Connection> connect(RdmaClient client) {
    RdmaClientConfig config = client.configuration();
    SocketAddress address = requireNonNull(config.remoteAddress().get(), "remoteAddress");
    RdmaClient aimed = client.remoteAddress(() -> address);
    Target target = new Target(address, config.channelHash());
    Miss known = misses.get(target);
    // Once a miss is old, one caller tries RDMA again, while the rest go on with the pool's TCP.
    if (known != null
        && (clockNs.getAsLong() - known.atNs < REMEMBER_NS
            || !misses.replace(target, known, new Miss(known.cause, clockNs.getAsLong())))) {
      return overTcp(aimed, target, known);
    }
    return aimed
        .overRdma()
        .doOnNext(connection -> misses.remove(target))
        .onErrorResume(
            NoRdma.class,
            failure -> {
              Miss miss = new Miss(requireNonNull(failure.getCause()), clockNs.getAsLong());
              if (config.isPooled()) {
                if (misses.size() >= MAX_REMEMBERED) {
                  misses.clear();
                }
                misses.put(target, miss);
              }
              return overTcp(aimed, target, miss);
            });
  }

  /** A server that is down on both transports is an error, and no fallback. */
  private Mono<Connection> overTcp(RdmaClient client, Target target, Miss miss) {
    return client
        .overTcp()
        .doOnNext(
            connection -> {
              if (connection.channel().attr(RECORDED).setIfAbsent(true) == null) {
                record(client, connection, miss.cause);
              }
            })
        .doOnError(
            IOException.class,
            failure -> {
              misses.remove(target);
              failure.addSuppressed(miss.cause);
            });
  }

  private static void record(RdmaClient client, Connection connection, Throwable cause) {
    Fallback fallback = Fallback.ofConnectFailure(cause);
    String why =
        fallback == Fallback.CLIENT_TIMEOUT
            ? "RDMA did not connect within %d ms (fallbackAfter)".formatted(client.deadlineMs())
            : String.valueOf(cause.getMessage());
    SocketAddress remote = connection.channel().remoteAddress();
    String peer =
        remote instanceof InetSocketAddress inet
            ? NetUtil.toSocketAddressString(inet)
            : "" + remote;
    fallback.record("The connection to " + peer, why);
  }

  /** The RDMA connection itself could not be made. No other failure leads to TCP. */
  private static final class NoRdma extends IOException {
    private static final long serialVersionUID = 1L;

    NoRdma(Throwable cause) {
      super(cause);
    }
  }

  /** Tells a failure to connect from those of the resolver and the pool before, and TLS after. */
  static final class MarkFailure extends ChannelOutboundHandlerAdapter {
    @Override
    public void connect(
        ChannelHandlerContext context,
        SocketAddress remote,
        @Nullable SocketAddress local,
        ChannelPromise promise) {
      context
          .connect(remote, local)
          .addListener(
              result -> {
                Throwable cause = result.cause();
                if (cause == null) {
                  context.pipeline().remove(this);
                  promise.trySuccess();
                } else {
                  promise.tryFailure(cause instanceof IOException ? new NoRdma(cause) : cause);
                }
              });
    }
  }
}
