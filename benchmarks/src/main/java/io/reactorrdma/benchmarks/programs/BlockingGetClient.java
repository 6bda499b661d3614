package io.reactorrdma.benchmarks.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.reactorrdma.client.resp.RespClient;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;

/**
 * GETs a value from an application's thread, which blocks. Takes {@code ours}, the host, the port
 * and the password; or {@code jedis} or {@code lettuce}, a Unix socket's path, any word and the
 * password.
 */
public final class BlockingGetClient {
  private static final byte[] KEY = "key:000000000001".getBytes(UTF_8);
  private static final byte[] VALUE = Caller.payload(64);

  private BlockingGetClient() {}

  public static void main(String[] arguments) {
    Rounds.follow(
        () -> {
          Supplier<byte[]> get =
              switch (arguments[0]) {
                case "ours" -> ours(arguments[1], Integer.parseInt(arguments[2]), arguments[3]);
                case "jedis" -> jedis(arguments[1], arguments[3]);
                default -> lettuce(arguments[1], arguments[3]);
              };
          return (endNs, variant) ->
              Caller.run(endNs, 0, () -> Caller.check(Arrays.equals(get.get(), VALUE)));
        });
  }

  private static Supplier<byte[]> ours(String host, int port, String password) {
    RespClient client =
        RespClient.builder(Transport.checkedClient(host, port)).password(password).build();
    client.call("SET", KEY, VALUE).block();
    return () -> Objects.requireNonNull(client.call("GET", KEY).block()).asBytes();
  }

  private static Supplier<byte[]> jedis(String path, String password) {
    Jedis jedis =
        new Jedis(
            () -> connect(path), DefaultJedisClientConfig.builder().password(password).build());
    jedis.set(KEY, VALUE);
    return () -> jedis.get(KEY);
  }

  private static Socket connect(String path) {
    try {
      return AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(new File(path)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Supplier<byte[]> lettuce(String path, String password) {
    System.setProperty("io.lettuce.core.iouring", "false");
    RedisClient client =
        RedisClient.create(
            RedisURI.Builder.socket(path).withPassword(password.toCharArray()).build());
    client.setOptions(ClientOptions.builder().timeoutOptions(TimeoutOptions.create()).build());
    var commands = client.connect(ByteArrayCodec.INSTANCE).sync();
    commands.set(KEY, VALUE);
    return () -> commands.get(KEY);
  }
}
