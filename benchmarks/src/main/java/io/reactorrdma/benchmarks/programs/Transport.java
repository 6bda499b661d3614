package io.reactorrdma.benchmarks.programs;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Ours and Reactor Netty's transports, behind the same two calls. */
public enum Transport {
  RDMA,
  EPOLL,
  IO_URING;

  /** The system property that keeps a client to Valkey's protocol. */
  public static final String FIXED_WINDOW = "benchmark.fixedWindow";

  DisposableServer serve(
      String host, BiFunction<NettyInbound, NettyOutbound, Publisher<Void>> handler) {
    return this == RDMA
        ? RdmaServer.create().host(host).handle(handler).bindNow()
        : TcpServer.create().runOn(loops()).host(host).handle(handler).bindNow();
  }

  /** Returns what opens connections, which share one set of loops. */
  Supplier<Connection> dialer(String host, int port) {
    if (this == RDMA) {
      RdmaClient client =
          RdmaClient.create()
              .host(host)
              .port(port)
              .settings(s -> s.withSlidingWindow(!Boolean.getBoolean(FIXED_WINDOW)));
      return () -> checked(client.connectNow());
    }
    TcpClient client =
        TcpClient.newConnection()
            .runOn(loops())
            .host(host)
            .port(port)
            .option(ChannelOption.TCP_NODELAY, true);
    return () -> checked(client.connectNow());
  }

  /** Fails unless the channel is what its figures will be labelled. */
  void check(Channel channel) {
    boolean right =
        switch (this) {
          case RDMA -> channel instanceof RdmaSocketChannel rdma && hasUsualProvider(rdma);
          case EPOLL -> channel instanceof EpollSocketChannel;
          case IO_URING -> channel instanceof IoUringSocketChannel;
        };
    if (!right) {
      throw new IllegalStateException(
          channel.getClass().getName() + " is not the " + this + " expected");
    }
  }

  private static boolean hasUsualProvider(RdmaSocketChannel channel) {
    InetSocketAddress peer = channel.remoteAddress();
    boolean loopback = peer != null && peer.getAddress().isLoopbackAddress();
    return (loopback ? RdmaProvider.shm() : RdmaProvider.disni()).equals(channel.provider());
  }

  private Connection checked(Connection connection) {
    check(connection.channel());
    return connection;
  }

  private LoopResources loops() {
    return this == EPOLL
        ? new TcpLoops(
            EpollIoHandler.newFactory(), EpollSocketChannel::new, EpollServerSocketChannel::new)
        : new TcpLoops(
            IoUringIoHandler.newFactory(),
            IoUringSocketChannel::new,
            IoUringServerSocketChannel::new);
  }
}
