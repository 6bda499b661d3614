package io.reactorrdma.benchmarks.programs;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Lettuce at its quickest: the asynchronous API, byte arrays, epoll, no timer for each command, and
 * one flush for all the commands that a read leads to, where by default each has its own.
 */
final class LettuceCommands implements Commands {
  private final RedisAsyncCommands<byte[], byte[]> commands;
  private final Channel channel;

  LettuceCommands(String host, int port, String password) {
    System.setProperty("io.lettuce.core.iouring", "false");
    CompletableFuture<Channel> connected = new CompletableFuture<>();
    NettyCustomizer batching =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel fresh) {
            fresh.pipeline().addFirst(new FlushConsolidationHandler());
            connected.complete(fresh);
          }
        };
    RedisURI uri = RedisURI.Builder.redis(host, port).withPassword(password.toCharArray()).build();
    RedisClient client =
        RedisClient.create(ClientResources.builder().nettyCustomizer(batching).build(), uri);
    client.setOptions(ClientOptions.builder().timeoutOptions(TimeoutOptions.create()).build());
    commands = client.connect(ByteArrayCodec.INSTANCE).async();
    channel = connected.join();
    Transport.EPOLL.check(channel);
  }

  @Override
  public EventLoop loop() {
    return channel.eventLoop();
  }

  @Override
  public void get(byte[] key, Consumer<byte[]> onValue) {
    when(commands.get(key), onValue);
  }

  @Override
  public void set(byte[] key, byte[] value, Consumer<String> onStatus) {
    when(commands.set(key, value), onStatus);
  }

  private static <T> void when(RedisFuture<T> future, Consumer<T> onReply) {
    future.whenComplete(
        (reply, error) -> {
          if (error != null) {
            Rounds.fail(error);
          }
          onReply.accept(reply);
        });
  }
}
