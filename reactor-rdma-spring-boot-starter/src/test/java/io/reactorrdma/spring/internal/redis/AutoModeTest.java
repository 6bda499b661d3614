package io.reactorrdma.spring.internal.redis;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ValueOutput;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.lettuce.RdmaLettuce;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.Apps;
import io.reactorrdma.testing.Machine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.netty.DisposableServer;

class AutoModeTest {
  @RegisterExtension final Apps apps = new Apps();

  private final RdmaServer cache =
      RdmaServer.create()
          .handle(
              RespHandler.builder()
                  .include(Cache.create())
                  .immediate(
                      "CLIENT-KIND",
                      1,
                      request ->
                          RespValue.bulk(
                              TransportKind.of(request.session().connection().channel()).name()))
                  .build());

  private int bind(RdmaServer server) {
    DisposableServer bound = server.bindNow();
    apps.closeLater((AutoCloseable) () -> bound.disposeNow(Duration.ZERO));
    return bound.port();
  }

  private static String kind(StatefulRedisConnection<String, String> connection) {
    return connection
        .sync()
        .dispatch(() -> "CLIENT-KIND".getBytes(UTF_8), new ValueOutput<>(StringCodec.UTF8));
  }

  @Test
  void newConnectionsTakeTheMappedAddressAndThoseOnTcpStay() {
    int port = bind(cache.mode(TransportMode.TCP));
    int rdmaPort = Machine.freePort();
    RedisClient client =
        apps.closeLater(
            RdmaLettuce.create()
                .mode(TransportMode.AUTO)
                .fallbackAfter(PATIENCE)
                .addresses(Map.of("127.0.0.1:" + port, "127.0.0.1:" + rdmaPort))
                .client(RedisURI.create("127.0.0.1", port)));
    StatefulRedisConnection<String, String> commands = client.connect();
    long id = commands.sync().clientId();
    assertThat(kind(commands)).isEqualTo("TCP");

    bind(cache.port(rdmaPort));

    assertThat(kind(client.connect())).isEqualTo("SHARED_MEMORY");
    assertThat(kind(commands)).isEqualTo("TCP");
    assertThat(commands.sync().clientId()).isEqualTo(id);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "reactor.rdma.redis.mode=auto",
        "reactor.rdma.redis.mode=tcp",
        "reactor.rdma.redis.enabled=false",
        "reactor.rdma.redis.enabled=true,reactor.rdma.enabled=false"
      })
  void aServerWithOnlyTcpIsReached(String properties) {
    int port = bind(cache.mode(TransportMode.TCP));
    var app =
        apps.full(
            List.of(),
            (properties + ",spring.data.redis.host=127.0.0.1,spring.data.redis.port=" + port)
                .split(",", -1));

    assertThat(app.getBean(StringRedisTemplate.class).opsForValue().increment("n")).isEqualTo(1);
    assertThat(
            kind(
                apps.closeLater(
                        app.getBean(RdmaLettuce.class).client(RedisURI.create("127.0.0.1", port)))
                    .connect()))
        .isEqualTo("TCP");
  }
}
