package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;

import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.reactorrdma.channel.TransportKind;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Lettuce resources that note each connection made with them. */
final class LettuceWatch implements AutoCloseable {
  final Queue<Channel> connected = new ConcurrentLinkedQueue<>();

  final ClientResources resources =
      ClientResources.builder()
          .reconnectDelay(Delay.constant(Duration.ofMillis(200)))
          // Lettuce takes locks on its own loops, so they are threads that BlockHound leaves alone.
          .threadFactoryProvider(
              name ->
                  new DefaultThreadFactory(name, true) {
                    @Override
                    protected Thread newThread(Runnable task, String threadName) {
                      return new Thread(task, threadName);
                    }
                  })
          .nettyCustomizer(
              new NettyCustomizer() {
                @Override
                public void afterChannelInitialized(Channel channel) {
                  channel.pipeline().addFirst(new Noter());
                }
              })
          .build();

  List<TransportKind> transports() {
    return connected.stream().map(TransportKind::of).distinct().toList();
  }

  @Override
  public void close() {
    resources.shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly(PATIENCE.toMillis());
  }

  private final class Noter extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      connected.add(context.channel());
      context.fireChannelActive();
    }
  }
}
