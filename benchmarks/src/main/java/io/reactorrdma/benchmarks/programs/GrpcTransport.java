package io.reactorrdma.benchmarks.programs;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.NettySslContextChannelCredentials;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.local.LocalServerChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.reactorrdma.grpc.RdmaGrpc;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.function.IntSupplier;
import javax.net.ssl.SSLException;

/** gRPC's builders on each transport. The sockets get the same flow-control window as ours. */
final class GrpcTransport {
  private static final int WINDOW_BYTES = 8 << 20;

  /** A loop's thread starts with its first channel. */
  private static final EventLoopGroup EPOLL_LOOPS =
      new MultiThreadIoEventLoopGroup(
          Runtime.getRuntime().availableProcessors(), EpollIoHandler.newFactory());

  private GrpcTransport() {}

  static SocketAddress listenAddress(Transport transport, String host) {
    return address(
        transport, host, transport == Transport.UNIX ? ProcessHandle.current().pid() : 0);
  }

  private static SocketAddress address(Transport transport, String host, long port) {
    return switch (transport) {
      case UNIX -> Transport.unixAddress(port);
      case LOCAL -> LocalLoop.ADDRESS;
      default -> new InetSocketAddress(host, (int) port);
    };
  }

  private static EventLoopGroup loops(Transport transport) {
    return transport == Transport.LOCAL ? LocalLoop.GROUP : EPOLL_LOOPS;
  }

  static NettyServerBuilder configure(Transport transport, NettyServerBuilder builder) {
    if (transport == Transport.RDMA) {
      return RdmaGrpc.create().configure(builder);
    }
    return builder
        .bossEventLoopGroup(loops(transport))
        .workerEventLoopGroup(loops(transport))
        .initialFlowControlWindow(WINDOW_BYTES)
        .channelType(
            switch (transport) {
              case UNIX -> EpollServerDomainSocketChannel.class;
              case LOCAL -> LocalServerChannel.class;
              default -> EpollServerSocketChannel.class;
            });
  }

  static ManagedChannel dial(Transport transport, String host, int port) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(address(transport, host, port), credentials())
            .overrideAuthority("benchmark");
    switch (transport) {
      case RDMA -> {
        return RdmaGrpc.create().configure(builder).build();
      }
      case UNIX -> builder.channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class);
      case LOCAL -> builder.channelFactory(LocalLoop::dialing, LocalAddress.class);
      default -> builder.channelType(EpollSocketChannel.class, InetSocketAddress.class);
    }
    return builder.eventLoopGroup(loops(transport)).initialFlowControlWindow(WINDOW_BYTES).build();
  }

  private static ChannelCredentials credentials() {
    try {
      return Tls.IS_ON
          ? NettySslContextChannelCredentials.create(
              GrpcSslContexts.configure(Tls.client()).build())
          : InsecureChannelCredentials.create();
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void announce(Transport transport, IntSupplier port) {
    System.out.println(
        "Ready " + (transport == Transport.UNIX ? ProcessHandle.current().pid() : port.getAsInt()));
  }
}
