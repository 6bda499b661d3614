package io.reactorrdma.spring.internal.redis;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.ClusterClientOptions;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.Authenticator;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.spring.Apps;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.ReactiveValueOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.StringUtils;
import reactor.netty.DisposableServer;

/** Against this library's cache, which has no TCP port here. */
class DataRedisTest {
  private static final String ENABLED = "reactor.rdma.redis.enabled=true";

  @RegisterExtension final Apps apps = new Apps();
  private final Queue<Session> sessions = new ConcurrentLinkedQueue<>();
  private int port;

  static class Threads {
    /** Lettuce takes locks on its own loops, so they are threads that BlockHound leaves alone. */
    @Bean
    ClientResourcesBuilderCustomizer plainThreads() {
      return resources -> resources.threadFactoryProvider(name -> Executors.defaultThreadFactory());
    }
  }

  @BeforeEach
  void serve() {
    RespHandler handler =
        RespHandler.builder()
            .include(Cache.create())
            .authenticator(Authenticator.password("secret"))
            .immediate("ECHO", 2, request -> note(request, RespValue.bulk(request.bytes(1))))
            .immediate("CLUSTER NODES", 2, request -> note(request, RespValue.bulk(oneNode())))
            .build();
    DisposableServer server = RdmaServer.create().handle(handler).bindNow();
    apps.closeLater((AutoCloseable) () -> server.disposeNow(PATIENCE));
    port = server.port();
  }

  private RespValue note(Request request, RespValue reply) {
    sessions.add(request.session());
    return reply;
  }

  private static String oneNode() {
    return "a".repeat(40) + " 127.0.0.9:1@2 myself,master - 0 0 1 connected 0-16383\n";
  }

  private ConfigurableApplicationContext start(String... properties) {
    return apps.full(
        List.of(Threads.class),
        StringUtils.concatenateStringArrays(
            properties, new String[] {ENABLED, "spring.data.redis.password=secret"}));
  }

  private void assertAllOnSharedMemory() {
    assertThat(sessions)
        .extracting(session -> TransportKind.of(session.connection().channel()))
        .containsOnly(TransportKind.SHARED_MEMORY);
  }

  @Test
  void bothTemplatesMoveAndKeepBootsSettings() {
    ConfigurableApplicationContext app =
        start(
            "spring.data.redis.port=" + port,
            "spring.data.redis.database=2",
            "spring.data.redis.client-name=shop",
            "spring.data.redis.connect-timeout=17s");
    StringRedisTemplate blocking = app.getBean(StringRedisTemplate.class);
    blocking.opsForValue().set("k", "v");
    assertThat(
            app.getBean(ReactiveStringRedisTemplate.class).opsForValue().get("k").block(PATIENCE))
        .isEqualTo("v");
    blocking.execute((RedisConnection connection) -> connection.echo(new byte[1]));

    assertAllOnSharedMemory();
    assertThat(sessions.element()).returns(2, Session::database).returns("shop", Session::name);
    LettuceConnectionFactory factory = app.getBean(LettuceConnectionFactory.class);
    assertThat(
            factory.getRequiredNativeClient().getOptions().getSocketOptions().getConnectTimeout())
        .hasSeconds(17);

    app.close();
    assertThatThrownBy(factory::getConnection).hasMessageContaining("destroyed");
    await().atMost(PATIENCE).until(() -> sessions.element().connection().isDisposed());
  }

  @Test
  void aClusterIsReachedThroughTheMapping() {
    ConfigurableApplicationContext app =
        start(
            "spring.data.redis.cluster.nodes=127.0.0.9:1",
            "spring.data.redis.cluster.max-redirects=9",
            "reactor.rdma.redis.addresses=127.0.0.9:1=127.0.0.1:" + port);
    ReactiveValueOperations<String, String> values =
        app.getBean(ReactiveStringRedisTemplate.class).opsForValue();
    assertThat(values.set("k", "v").then(values.get("k")).block(PATIENCE)).isEqualTo("v");
    assertAllOnSharedMemory();
    assertThat(
            (ClusterClientOptions)
                app.getBean(LettuceConnectionFactory.class).getRequiredNativeClient().getOptions())
        .returns(9, ClusterClientOptions::getMaxRedirects);
  }

  static class OwnFactory {
    @Bean
    LettuceConnectionFactory factory() {
      return new LettuceConnectionFactory() {};
    }
  }

  @Test
  void aFactoryThatCannotMoveFailsTheStart() {
    assertThatThrownBy(() -> apps.plain(List.of(OwnFactory.class), ENABLED))
        .hasStackTraceContaining("only a plain LettuceConnectionFactory");
  }
}
