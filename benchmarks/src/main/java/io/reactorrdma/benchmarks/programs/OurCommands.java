package io.reactorrdma.benchmarks.programs;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** {@link RespClient}, with its defaults. */
final class OurCommands implements Commands {
  private final RespClient client;
  private final Channel channel;

  OurCommands(String host, int port, String password) {
    CompletableFuture<Channel> connected = new CompletableFuture<>();
    RdmaClient transport =
        RdmaClient.create()
            .host(host)
            .port(port)
            .doOnConnected(c -> connected.complete(c.channel()));
    client = RespClient.builder(transport).password(password).build();
    client.call("PING").block();
    channel = connected.join();
    Transport.RDMA.check(channel);
  }

  @Override
  public EventLoop loop() {
    return channel.eventLoop();
  }

  @Override
  public void get(byte[] key, Consumer<byte[]> onValue) {
    client.call("GET", key).subscribe(reply -> onValue.accept(reply.asBytes()), Rounds::fail);
  }

  @Override
  public void set(byte[] key, byte[] value, Consumer<String> onStatus) {
    client
        .call("SET", key, value)
        .subscribe(reply -> onStatus.accept(reply.asString()), Rounds::fail);
  }
}
