package io.reactorrdma.client.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.SocketChannel;
import io.reactorrdma.channel.TransportKind;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Lettuce from running a command twice. After a close, Lettuce sends every unanswered command
 * again, and RDMA closes where TCP would have waited: when a peer stalls, or a link or a device
 * fails. Neither end can tell every such close from one that the peer meant. So this handler, which
 * sits below Lettuce's, fails the unanswered commands that could change anything. Owned by the
 * loop.
 */
final class AtMostOnce extends ChannelDuplexHandler {
  /** Sending these again does no harm, though Lettuce does not count them as read-only. */
  private static final Set<String> REPEATABLE =
      Set.of("PING", "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE");

  private final SocketChannel channel;
  private final ClientOptions options;
  private final ArrayDeque<RedisCommand<?, ?, ?>> unanswered = new ArrayDeque<>();
  private @Nullable Throwable cause;

  private AtMostOnce(SocketChannel channel, ClientOptions options) {
    this.channel = channel;
    this.options = options;
  }

  /**
   * Guards a new channel, unless it begins on TCP, and so outlives RDMA. Lettuce adds its own
   * handlers later.
   */
  static void install(SocketChannel channel, ClientOptions options) {
    ChannelPipeline pipeline = channel.pipeline();
    pipeline.addLast(
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelActive(ChannelHandlerContext context) {
            if (TransportKind.of(channel) != TransportKind.TCP) {
              String lettuce = pipeline.context(CommandHandler.class).name();
              pipeline.addBefore(lettuce, null, new AtMostOnce(channel, options));
            }
            context.fireChannelActive();
            pipeline.remove(this);
          }
        });
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    // What is written after the end never leaves, so Lettuce may send it on the next connection.
    if (!channel.isOutputShutdown()) {
      if (message instanceof Collection<?> batch) {
        batch.forEach(this::follow);
      } else {
        follow(message);
      }
    }
    context.write(message, promise);
  }

  private void follow(Object message) {
    if (message instanceof RedisCommand<?, ?, ?> command) {
      unanswered.addLast(command);
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    context.fireChannelRead(message);
    while (!unanswered.isEmpty() && unanswered.getFirst().isDone()) {
      unanswered.removeFirst();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    cause = error;
    context.fireExceptionCaught(error);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    RedisConnectionException lost = null;
    for (RedisCommand<?, ?, ?> command; (command = unanswered.pollFirst()) != null; ) {
      if (!command.isDone() && !isRepeatable(command)) {
        lost = lost == null ? lost() : lost;
        command.completeExceptionally(lost);
      }
    }
    context.fireChannelInactive();
  }

  private boolean isRepeatable(RedisCommand<?, ?, ?> command) {
    return options.getReadOnlyCommands().isReadOnly(command)
        || REPEATABLE.contains(command.getType().toString());
  }

  private RedisConnectionException lost() {
    return new RedisConnectionException(
        "The connection closed before the reply came. The command may or may not have run, so it"
            + " is not sent again",
        cause);
  }
}
