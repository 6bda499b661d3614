package io.reactorrdma.server.resp.internal;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.local.LocalChannel;
import io.netty.channel.local.LocalServerChannel;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.NonBlocking;
import reactor.netty.Connection;

/**
 * Connections on Netty's local transport. Each has a listener and an event loop of its own, which
 * end with it, so there is nothing else to dispose of.
 */
public final class InProcess {
  private static final long QUIET_MS = 100;
  private static final long SHUTDOWN_MS = 5000;

  private InProcess() {}

  /** Connects, at each subscription, to a handler that is made for the server's end. */
  public static Mono<Connection> connect(Function<Channel, ChannelHandler> server) {
    return Mono.create(
        sink -> {
          EventLoopGroup loop = new DefaultEventLoop((ThreadFactory) LoopThread::new);
          ChannelFuture bound =
              new ServerBootstrap()
                  .group(loop)
                  .channel(LocalServerChannel.class)
                  .childHandler(adding(server))
                  .bind(LocalAddress.ANY);
          bound.addListener(done -> dial(loop, bound, sink));
        });
  }

  private static void dial(EventLoopGroup loop, ChannelFuture bound, MonoSink<Connection> sink) {
    Runnable stop = () -> loop.shutdownGracefully(QUIET_MS, SHUTDOWN_MS, TimeUnit.MILLISECONDS);
    if (!bound.isSuccess()) {
      stop.run();
      sink.error(bound.cause());
      return;
    }
    ChannelFuture connected =
        new Bootstrap()
            .group(loop)
            .channel(LocalChannel.class)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(bound.channel().localAddress());
    Channel channel = connected.channel();
    channel
        .closeFuture()
        .addListener(closed -> bound.channel().close().addListener(f -> stop.run()));
    sink.onCancel(channel::close);
    connected.addListener(
        done -> {
          if (done.isSuccess()) {
            sink.success(Connection.from(channel));
          } else {
            sink.error(done.cause());
          }
        });
  }

  private static ChannelHandler adding(Function<Channel, ChannelHandler> handler) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        channel.pipeline().addLast("resp", handler.apply(channel));
      }
    };
  }

  /** Reactor refuses to block on it, as on a real server's loop. */
  private static final class LoopThread extends FastThreadLocalThread implements NonBlocking {
    LoopThread(Runnable task) {
      super(task, "reactor-rdma-in-process");
      setDaemon(true);
    }
  }
}
