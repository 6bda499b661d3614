package io.reactorrdma.cli.serve;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.models.command.CommandDetailParser;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.reactorrdma.cli.RawClient;
import io.reactorrdma.cli.ServerProcess;
import io.reactorrdma.testing.Child;
import io.reactorrdma.testing.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.SetParams;

/** Other people's clients against {@code serve}, with their default settings. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StockClientsTest {
  @AutoClose private final ServerProcess server = ServerProcess.serve();

  @Test
  void valkeyCliWorksInBothVersions() {
    assertThat(run(valkey("valkey-cli", "HSET", "cli", "f", "v"))).isEqualTo("1\n");
    assertThat(run(valkey("valkey-cli", "-3", "--no-raw", "HGETALL", "cli")))
        .isEqualTo("1# \"f\" => \"v\"\n");
    assertThat(run(valkey("valkey-cli", "--scan", "--pattern", "cl?"))).isEqualTo("cli\n");
  }

  @Test
  void valkeyCliPipesInArraysAndInlineCommands(@TempDir Path folder) throws IOException {
    String pair = RawClient.command(List.of("INCR", "piped")) + "INCR piped\r\n";
    Path input = Files.writeString(folder.resolve("commands"), pair.repeat(5000), ISO_8859_1);
    assertThat(run(valkey("valkey-cli", "--pipe").redirectInput(input.toFile())))
        .contains("errors: 0, replies: 10000");
    assertThat(run(valkey("valkey-cli", "GET", "piped"))).isEqualTo("10000\n");
  }

  @Test
  void valkeyBenchmarkRunsWithNoWarning() {
    assertThat(
            run(
                valkey(
                    "valkey-benchmark",
                    "-t",
                    "ping,set,get,incr,hset,mset",
                    "-n",
                    "1600",
                    "-P",
                    "16",
                    "--csv")))
        .contains(
            "\"PING_INLINE\"",
            "\"PING_MBULK\"",
            "\"SET\"",
            "\"GET\"",
            "\"INCR\"",
            "\"HSET\"",
            "\"MSET")
        .doesNotContain("WARNING", "rror");
  }

  @Test
  void lettuceWorks() {
    try (io.lettuce.core.RedisClient client =
            io.lettuce.core.RedisClient.create("redis://127.0.0.1:" + server.port());
        StatefulRedisConnection<String, String> connection = client.connect();
        StatefulRedisPubSubConnection<String, String> subscriber = client.connectPubSub()) {
      RedisCommands<String, String> commands = connection.sync();
      commands.hset("lettuce", Map.of("é", "ü"));
      assertThat(commands.hgetall("lettuce")).isEqualTo(Map.of("é", "ü"));
      assertThat(commands.get("absent")).isNull();
      assertThat(commands.clientList()).contains("resp=3", "lib-name=Lettuce");
      assertThat(CommandDetailParser.parse(commands.command()))
          .anyMatch(detail -> detail.getName().equals("get"));
      CompletableFuture<String> message = new CompletableFuture<>();
      subscriber.addListener(
          new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String text) {
              message.complete(text);
            }
          });
      subscriber.sync().subscribe("salad");
      commands.publish("salad", "fresh");
      assertThat(message).succeedsWithin(PATIENCE).isEqualTo("fresh");
    }
  }

  @Test
  void jedisWorks() {
    try (redis.clients.jedis.RedisClient client =
            redis.clients.jedis.RedisClient.create("127.0.0.1", server.port());
        Jedis plain = new Jedis("127.0.0.1", server.port())) {
      assertThat(client.set("jedis", "1", SetParams.setParams().nx().ex(1000))).isEqualTo("OK");
      client.hset("jedis:hash", "f", "v");
      assertThat(client.hgetAll("jedis:hash"))
          .isEqualTo(Map.of("f", "v"))
          .isEqualTo(plain.hgetAll("jedis:hash"));
      Pipeline pipeline = plain.pipelined();
      pipeline.incr("jedis");
      pipeline.incrByFloat("jedis", 0.5);
      assertThat(pipeline.syncAndReturnAll()).containsExactly(2L, 2.5);
    }
  }

  @Test
  void nodeRedisAndIoredisWork() throws IOException {
    Path folder =
        Files.createDirectories(Machine.projectRoot().resolve("reactor-rdma-cli/target/node"));
    for (String file : List.of("package.json", "package-lock.json", "clients.mjs")) {
      Files.copy(
          folder.resolve("../../src/test/node/" + file),
          folder.resolve(file),
          StandardCopyOption.REPLACE_EXISTING);
    }
    run(
        new ProcessBuilder(
                "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
            .directory(folder.toFile()));
    assertThat(
            run(new ProcessBuilder("node", "clients.mjs", "" + server.port())
                    .directory(folder.toFile()))
                .lines())
        .contains("node-redis: 2 v hello", "ioredis: 2 v hello");
  }

  private ProcessBuilder valkey(String program, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of(Machine.valkey(program), "-p", "" + server.port()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command);
  }

  private static String run(ProcessBuilder command) {
    try (Child child = Child.start(command)) {
      return child.awaitSuccess(Duration.ofMinutes(5));
    }
  }
}
