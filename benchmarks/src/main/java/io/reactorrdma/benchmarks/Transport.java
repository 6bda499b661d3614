package io.reactorrdma.benchmarks;

import io.netty.channel.ChannelOption;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.server.RdmaServer;
import java.util.function.BiFunction;
import org.reactivestreams.Publisher;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.NettyInbound;
import reactor.netty.NettyOutbound;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** The two sides of the comparison, each with its default loops, behind the same two calls. */
enum Transport {
  SHM("reactor-rdma, shared memory"),
  TCP("Reactor Netty, TCP on epoll loopback");

  private static final String HOST = "127.0.0.1";

  final String label;

  Transport(String label) {
    this.label = label;
  }

  DisposableServer serve(BiFunction<NettyInbound, NettyOutbound, Publisher<Void>> handler) {
    return switch (this) {
      case SHM -> RdmaServer.create().host(HOST).handle(handler).bindNow();
      case TCP -> TcpServer.create().host(HOST).handle(handler).bindNow();
    };
  }

  Connection connect(int port) {
    Connection connection =
        switch (this) {
          case SHM -> RdmaClient.create().host(HOST).port(port).connectNow();
          case TCP ->
              TcpClient.newConnection()
                  .host(HOST)
                  .port(port)
                  .option(ChannelOption.TCP_NODELAY, true)
                  .connectNow();
        };
    String actual = connection.channel().getClass().getSimpleName();
    if (!actual.equals(this == SHM ? "RdmaSocketChannel" : "EpollSocketChannel")) {
      throw new IllegalStateException(actual + " is not what the label says: " + label);
    }
    return connection;
  }
}
