package io.reactorrdma.client.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Ends a connection that has fallen back to TCP, so that Lettuce makes one on RDMA. It sits below
 * Lettuce's command handler. From a point outside any transaction it lets no command through, and
 * it closes when the earlier ones have been answered. Lettuce takes the rest for unanswered and
 * sends them on the next connection, so each runs once. Owned by the loop.
 */
final class Handover extends ChannelDuplexHandler {
  /** These start something that would miss events between two connections. */
  private static final Set<String> LISTENING =
      Set.of("SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR");

  private final ArrayDeque<RedisCommand<?, ?, ?>> unanswered = new ArrayDeque<>();
  private boolean listening;
  private boolean watching;
  private boolean inTransaction;
  private boolean wanted;

  private Handover() {}

  /**
   * Arranges for a new channel to be handed over, if these options let Lettuce lose nothing by
   * that.
   */
  static void prepare(Channel channel, ClientOptions options) {
    if (!options.isAutoReconnect()
        || options.getDisconnectedBehavior() == ClientOptions.DisconnectedBehavior.REJECT_COMMANDS
        || !options.getReplayFilter().equals(ClientOptions.DEFAULT_REPLAY_FILTER)) {
      return;
    }
    Handover handover = new Handover();
    channel.config().setOption(RdmaChannelOption.ON_RDMA_AVAILABLE, handover::begin);
    channel
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelActive(ChannelHandlerContext context) {
                ChannelPipeline pipeline = context.pipeline();
                if (TransportKind.of(channel) == TransportKind.TCP) {
                  pipeline.addBefore(pipeline.context(CommandHandler.class).name(), null, handover);
                }
                context.fireChannelActive();
                pipeline.remove(this);
              }
            });
  }

  private void begin(Channel channel) {
    wanted = true;
    closeIfQuiet(channel);
  }

  /** Lettuce gives up on a connection that closes during its handshake. */
  private boolean isHolding(Channel channel) {
    return wanted && !listening && !watching && !inTransaction && hasGreeted(channel);
  }

  private static boolean hasGreeted(Channel channel) {
    RedisHandshakeHandler handshake = channel.pipeline().get(RedisHandshakeHandler.class);
    return handshake == null || handshake.channelInitialized().toCompletableFuture().isDone();
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (isHolding(context.channel())) {
      promise.trySuccess();
      closeIfQuiet(context.channel());
      return;
    }
    for (Object each : message instanceof Collection<?> batch ? batch : List.of(message)) {
      if (each instanceof RedisCommand<?, ?, ?> command) {
        follow(command);
      }
    }
    context.write(message, promise);
  }

  private void follow(RedisCommand<?, ?, ?> command) {
    String name = command.getType().toString().toUpperCase(Locale.ROOT);
    switch (name) {
      case "MULTI" -> inTransaction = true;
      case "WATCH" -> watching = true;
      case "UNWATCH" -> watching &= inTransaction;
      case "EXEC", "DISCARD" -> {
        inTransaction = false;
        watching = false;
      }
      case "CLIENT" ->
          listening |=
              command.getArgs() != null
                  && command
                      .getArgs()
                      .toCommandString()
                      .toUpperCase(Locale.ROOT)
                      .contains("TRACKING");
      default -> listening |= LISTENING.contains(name);
    }
    forgetAnswered();
    if (listening) {
      unanswered.clear();
    } else {
      unanswered.add(command);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    closeIfQuiet(context.channel());
  }

  private void forgetAnswered() {
    while (!unanswered.isEmpty() && unanswered.element().isDone()) {
      unanswered.remove();
    }
  }

  private void closeIfQuiet(Channel channel) {
    forgetAnswered();
    if (unanswered.isEmpty() && isHolding(channel)) {
      channel.close();
    }
  }
}
