package io.reactorrdma.benchmarks.programs;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.local.LocalChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import io.reactorrdma.channel.PeerKind;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.RdmaSocketChannel;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.verbs.RdmaProvider;
import java.net.InetSocketAddress;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.http.HttpResources;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Ours and Reactor Netty's transports, behind the same two calls. */
public enum Transport {
  RDMA,
  /** Mode AUTO, with a connect that waits for the answer to its greeting. */
  AUTO,
  /** The same, with a connect that does not wait. */
  VOUCHED,
  /** Mode AUTO, moved as soon as it has connected. */
  MOVED,
  EPOLL,
  IO_URING,
  /** An abstract Unix socket on epoll. Its server's process id stands for the port. */
  UNIX,
  /** None: the client's JVM also runs the server, on the same loop. */
  LOCAL;

  /**
   * The system property that keeps a client to the window: {@code sliding}, or Valkey's {@code
   * fixed} one.
   */
  public static final String WINDOW = "benchmark.window";

  /** The system property with a folder and a slash, for a library that takes no abstract socket. */
  public static final String UNIX_PREFIX = "benchmark.unix.prefix";

  DisposableServer serve(
      String host, BiFunction<NettyInbound, NettyOutbound, Publisher<Void>> handler) {
    if (this == RDMA) {
      return RdmaServer.create().host(host).handle(handler).bindNow();
    }
    TcpServer server = TcpServer.create().runOn(loops()).handle(handler);
    return (this == UNIX
            ? server.bindAddress(() -> unixAddress(ProcessHandle.current().pid()))
            : server.host(host))
        .bindNow();
  }

  HttpServer httpServer(String host) {
    HttpServer server = HttpServer.create().runOn(loops());
    if (this == LOCAL) {
      return server.bindAddress(() -> LocalLoop.ADDRESS);
    }
    return this == UNIX
        ? server.bindAddress(() -> unixAddress(ProcessHandle.current().pid()))
        : server.host(host).port(0);
  }

  HttpClient httpClient(String host, int port) {
    return httpClient(HttpResources.get(), loops(), host, port);
  }

  HttpClient httpClient(ConnectionProvider pool, LoopResources loops, String host, int port) {
    HttpClient client =
        HttpClient.create(pool)
            .runOn(loops)
            .doOnChannelInit(
                (observer, channel, address) -> channel.pipeline().addFirst(new Checking(this)));
    return this == UNIX
        ? client.remoteAddress(() -> unixAddress(port))
        : client.host(host).port(port);
  }

  static RdmaClient checkedClient(String host, int port) {
    return RdmaClient.create().host(host).port(port).doOnConnected(c -> RDMA.check(c.channel()));
  }

  /** Checks a pooled channel once, and not for each of its requests. */
  private static final class Checking extends ChannelInboundHandlerAdapter {
    private final Transport expected;

    Checking(Transport expected) {
      this.expected = expected;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      try {
        expected.check(context.channel());
      } catch (IllegalStateException e) {
        Rounds.fail(e);
      }
      context.fireChannelActive().pipeline().remove(this);
    }
  }

  long portOf(DisposableServer server) {
    return this == UNIX ? ProcessHandle.current().pid() : server.port();
  }

  Supplier<Connection> dialer(String host, int port) {
    Mono<Connection> connector = connector(host, port);
    return () -> connector.blockOptional().orElseThrow();
  }

  /** Returns what opens connections, which share one set of loops. */
  Mono<Connection> connector(String host, int port) {
    if (this == RDMA) {
      String window = System.getProperty(WINDOW);
      RdmaClient client =
          RdmaClient.create()
              .host(host)
              .port(port)
              .settings(
                  s ->
                      window == null
                          ? s
                          : s.withBufferPool(0).withSlidingWindow(window.equals("sliding")));
      return Mono.defer(client::connect).map(this::checked);
    }
    TcpClient plain = TcpClient.newConnection().runOn(loops());
    TcpClient client =
        this == UNIX
            ? plain.remoteAddress(() -> unixAddress(port))
            : plain.host(host).port(port).option(ChannelOption.TCP_NODELAY, true);
    Mono<Connection> connect = Mono.defer(client::connect);
    return (this == MOVED ? connect.delayUntil(Transport::move) : connect).map(this::checked);
  }

  private static Mono<Void> move(Connection connection) {
    return Mono.create(
        sink ->
            ((RdmaSocketChannel) connection.channel())
                .moveNow()
                .addListener(
                    moved -> {
                      if (moved.isSuccess()) {
                        sink.success();
                      } else {
                        sink.error(moved.cause());
                      }
                    }));
  }

  static DomainSocketAddress unixAddress(long pid) {
    return new DomainSocketAddress(
        System.getProperty(UNIX_PREFIX, "\0") + "reactor-rdma-benchmark-" + pid);
  }

  /** Fails unless the channel is what its figures will be labelled. */
  void check(Channel channel) {
    boolean right =
        switch (this) {
          case RDMA, MOVED -> channel instanceof RdmaSocketChannel rdma && hasUsualProvider(rdma);
          case AUTO, VOUCHED -> channel instanceof RdmaSocketChannel;
          case EPOLL -> channel instanceof EpollSocketChannel;
          case IO_URING -> channel instanceof IoUringSocketChannel;
          case UNIX -> channel instanceof EpollDomainSocketChannel;
          case LOCAL -> channel instanceof LocalChannel;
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

  LoopResources loops() {
    return switch (this) {
      case LOCAL -> new LocalLoop();
      case RDMA -> RdmaLoopResources.create();
      case AUTO, VOUCHED, MOVED ->
          RdmaLoopResources.create()
              .mode(TransportMode.AUTO)
              .peer(this == VOUCHED ? PeerKind.THIS_LIBRARY : PeerKind.RESP);
      case IO_URING ->
          new TcpLoops(
              IoUringIoHandler.newFactory(),
              IoUringSocketChannel::new,
              IoUringServerSocketChannel::new);
      case UNIX ->
          new TcpLoops(
              EpollIoHandler.newFactory(),
              EpollDomainSocketChannel::new,
              EpollServerDomainSocketChannel::new);
      case EPOLL ->
          new TcpLoops(
              EpollIoHandler.newFactory(), EpollSocketChannel::new, EpollServerSocketChannel::new);
    };
  }
}
