package io.reactorrdma.benchmarks.programs;

import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.reactorrdma.grpc.RdmaGrpc;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.function.IntSupplier;

/** gRPC's builders on each transport. The sockets get the same flow-control window as ours. */
final class GrpcTransport {
  private static final int WINDOW_BYTES = 8 << 20;

  private GrpcTransport() {}

  static SocketAddress listenAddress(Transport transport, String host) {
    return transport == Transport.UNIX
        ? Transport.unixAddress(ProcessHandle.current().pid())
        : new InetSocketAddress(host, 0);
  }

  static NettyServerBuilder configure(Transport transport, NettyServerBuilder builder) {
    if (transport == Transport.RDMA) {
      return RdmaGrpc.create().configure(builder);
    }
    EventLoopGroup loops =
        new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(), EpollIoHandler.newFactory());
    return builder
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops)
        .initialFlowControlWindow(WINDOW_BYTES)
        .channelType(
            transport == Transport.UNIX
                ? EpollServerDomainSocketChannel.class
                : EpollServerSocketChannel.class);
  }

  static ManagedChannel dial(Transport transport, String host, int port) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(
                transport == Transport.UNIX
                    ? Transport.unixAddress(port)
                    : new InetSocketAddress(host, port),
                InsecureChannelCredentials.create())
            .overrideAuthority("benchmark");
    if (transport == Transport.RDMA) {
      return RdmaGrpc.create().configure(builder).build();
    } else if (transport == Transport.UNIX) {
      builder.channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class);
    } else {
      builder.channelType(EpollSocketChannel.class, InetSocketAddress.class);
    }
    return builder
        .eventLoopGroup(new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()))
        .initialFlowControlWindow(WINDOW_BYTES)
        .build();
  }

  static void announce(Transport transport, IntSupplier port) {
    System.out.println(
        "Ready " + (transport == Transport.UNIX ? ProcessHandle.current().pid() : port.getAsInt()));
  }
}
