package io.reactorrdma.cli.interop;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.testing.Machine;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lettuce against one server that has no TCP port. */
abstract class LettuceSuite {
  static final String PASSWORD = "secret";
  static final int PORT = Machine.freePort();

  final LettuceWatch watch = new LettuceWatch();
  final RdmaLettuce lettuce = RdmaLettuce.create().resources(watch.resources);
  final Deque<AutoCloseable> toClose = new ArrayDeque<>();

  abstract String host();

  abstract TransportKind transport();

  /** Starts a server at {@link #host} and {@link #PORT}, which closing stops. */
  abstract AutoCloseable startServer();

  @AfterEach
  void closeAll() throws Exception {
    while (!toClose.isEmpty()) {
      toClose.pop().close();
    }
    watch.close();
  }

  RedisClient client(RdmaLettuce factory, String host, int port) {
    RedisClient client =
        factory.client(
            RedisURI.Builder.redis(host, port)
                .withPassword(PASSWORD)
                .withTimeout(PATIENCE)
                .build());
    client.setOptions(
        ClientOptions.builder()
            .socketOptions(SocketOptions.builder().connectTimeout(PATIENCE).build())
            .build());
    toClose.push(client);
    return client;
  }

  @Test
  void commandsPipelinesAndLargeValuesGoToTheMappedAddress() {
    toClose.push(startServer());
    RdmaLettuce mapped =
        lettuce
            .settings(settings -> settings.withQueueDepth(32))
            .addresses(Map.of("127.0.0.9:1", host() + ":" + PORT));
    StatefulRedisConnection<String, String> connection = client(mapped, "127.0.0.9", 1).connect();

    String large = "0123456789".repeat(60_000);
    connection.sync().set("large", large);
    assertThat(connection.sync().get("large")).isEqualTo(large);
    assertThat(
            Flux.range(0, 300)
                .flatMap(i -> Mono.fromCompletionStage(connection.async().incr("n")))
                .reduce(Math::max)
                .block(PATIENCE))
        .isEqualTo(300);

    assertThat(watch.transports()).containsExactly(transport());
    assertThat(watch.connected.element().config().getOption(RdmaChannelOption.SETTINGS))
        .returns(32, settings -> settings.queueDepth())
        .returns(PATIENCE, settings -> settings.connectTimeout());
  }

  @Test
  void itReconnectsAndResubscribesAfterARestart() throws Exception {
    AutoCloseable first = startServer();
    toClose.push(first);
    RedisClient client = client(lettuce, host(), PORT);
    StatefulRedisConnection<String, String> publisher = client.connect();
    StatefulRedisPubSubConnection<String, String> subscriber = client.connectPubSub();
    Queue<String> heard = new ConcurrentLinkedQueue<>();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            heard.add(message);
          }
        });
    subscriber.sync().subscribe("news");

    toClose.remove(first);
    first.close();
    toClose.addLast(startServer());

    await()
        .atMost(PATIENCE)
        .ignoreException(RedisConnectionException.class)
        .until(() -> publisher.sync().publish("news", "back") == 1);
    await().atMost(PATIENCE).until(() -> heard.contains("back"));
    assertThat(watch.connected).hasSizeGreaterThanOrEqualTo(4);
    assertThat(watch.transports()).containsExactly(transport());
  }

  @Test
  void commandsWhoseRepliesWereLostRunOnceAndOnlyReadsAreSentAgain() {
    toClose.push(startServer());
    RedisClient client = client(lettuce, host(), PORT);
    StatefulRedisConnection<String, String> stalled = client.connect();
    Channel channel = watch.connected.element();
    channel
        .pipeline()
        .addFirst(
            new SimpleChannelInboundHandler<ByteBuf>() {
              @Override
              protected void channelRead0(ChannelHandlerContext context, ByteBuf lost) {}
            });
    List<RedisFuture<Long>> increments =
        Stream.generate(() -> stalled.async().incr("once")).limit(10).toList();
    RedisFuture<String> read = stalled.async().get("once");
    RedisCommands<String, String> other = client.connect().sync();
    await().atMost(PATIENCE).until(() -> "10".equals(other.get("once")));

    channel.close();

    assertThat(read.toCompletableFuture()).succeedsWithin(PATIENCE).isEqualTo("10");
    for (RedisFuture<Long> increment : increments) {
      assertThat(increment.toCompletableFuture())
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(RedisConnectionException.class)
          .withMessageContaining("may or may not have run");
    }
    assertThat(stalled.sync().incr("once")).isEqualTo(11);
  }

  @Test
  void withNoServerTheErrorNamesRdma() {
    assertThatThrownBy(client(lettuce, host(), PORT)::connect)
        .hasStackTraceContaining("no RDMA server listens");
  }
}
