package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.reactorrdma.channel.RdmaChannelOption;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.ConnectionLostException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.testing.Machine;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.ssl.SslBundleRegistry;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class ServerAndClientTest {
  private static final String SERVER = "reactor.rdma.server.port=0";

  @RegisterExtension final Apps apps = new Apps();

  @RespController
  static class Probe {
    final Sinks.One<String> answer = Sinks.one();

    @RespCommand("ABOUT")
    String about(Session session) {
      Channel channel = session.connection().channel();
      return TransportKind.of(channel)
          + (channel.pipeline().get(SslHandler.class) == null ? "" : " TLS");
    }

    @RespCommand("SESSION")
    String session(Session session) {
      RdmaSettings settings =
          session.connection().channel().config().getOption(RdmaChannelOption.SETTINGS);
      return "%s %d %d %d"
          .formatted(
              session.name(), session.database(), settings.queueDepth(), settings.retryCount());
    }

    @RespCommand("HOLD")
    Mono<String> hold() {
      return answer.asMono();
    }
  }

  static class Customizers {
    @Bean
    CommandSet cache() {
      return Cache.create();
    }

    @Bean
    RdmaServerCustomizer server() {
      return server -> server.settings(settings -> settings.withRetryCount(3));
    }

    @Bean
    RdmaClientCustomizer transport() {
      return client -> client.settings(settings -> settings.withRetryCount(2));
    }

    @Bean
    RespClientCustomizer client() {
      return builder -> builder.name("customized");
    }
  }

  private ConfigurableApplicationContext clientOf(
      ConfigurableApplicationContext server, String... properties) {
    String port = "reactor.rdma.client.port=" + Apps.port(server, "rdma.server");
    return apps.plain(List.of(Customizers.class), StringUtils.addStringToArray(properties, port));
  }

  private static String call(ConfigurableApplicationContext app, String command) {
    return app.getBean(RespClient.class).call(command).block(PATIENCE).asString();
  }

  private static Health health(ConfigurableApplicationContext app) {
    return app.getBean("rdmaHealthIndicator", ReactiveHealthIndicator.class)
        .health()
        .block(PATIENCE);
  }

  @Test
  void withNoPropertyNothingIsConfigured() {
    ConfigurableApplicationContext app = apps.web(List.of(Probe.class));
    assertThat(app.getBeanDefinitionNames())
        .noneMatch(
            name ->
                name.startsWith("rdma")
                    || name.contains("RdmaAuto")
                    || name.matches("resp[A-Z].*"));
    assertThat(app.getBean(RedisConnectionFactory.class))
        .isExactlyInstanceOf(LettuceConnectionFactory.class);
    assertThat(LoggerFactory.getLogger("com.ibm.disni").isInfoEnabled()).isFalse();
  }

  @Test
  void aListTurnsItsPartOnOnlyIfItHasAnEntry() {
    String addresses = "reactor.rdma.client.addresses";

    assertThat(apps.plain(List.of(), addresses + "[0]=127.0.0.1:1").containsBean("respClient"))
        .isTrue();
    assertThat(apps.plain(List.of(), addresses + "=").containsBean("respClient")).isFalse();
  }

  @Test
  void propertiesAndCustomizersReachBothEnds() {
    ConfigurableApplicationContext server =
        apps.plain(
            List.of(Probe.class, Customizers.class),
            SERVER,
            "reactor.rdma.server.password=secret",
            "reactor.rdma.settings.queue-depth=48");
    ConfigurableApplicationContext client =
        clientOf(
            server,
            "reactor.rdma.client.password=secret",
            "reactor.rdma.client.database=3",
            "reactor.rdma.settings.window-memory=1MB");

    assertThat(call(client, "ABOUT")).isEqualTo("SHARED_MEMORY");
    assertThat(call(client, "SESSION")).isEqualTo("customized 3 48 3");
    assertThat(client.getBean(RdmaClient.class).configuration().settings())
        .isEqualTo(RdmaSettings.defaults().withWindowMemory(1 << 20).withRetryCount(2));
    RespClient resp = client.getBean(RespClient.class);
    assertThat(resp.set("k", "v").then(resp.get("k")).block(PATIENCE)).isEqualTo("v");
    assertThatThrownBy(() -> apps.client(server).call("ABOUT").block(PATIENCE))
        .hasMessageContaining("NOAUTH");

    client.close();
    assertThat(resp.isDisposed()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"auto,rdma,SHARED_MEMORY", "auto,tcp,TCP", "tcp,auto,TCP"})
  void modesChooseTheTransport(String serverMode, String clientMode, TransportKind expected) {
    ConfigurableApplicationContext server =
        apps.plain(List.of(Probe.class), SERVER, "reactor.rdma.server.mode=" + serverMode);
    ConfigurableApplicationContext client =
        clientOf(server, "reactor.rdma.client.mode=" + clientMode);
    assertThat(call(client, "ABOUT")).isEqualTo(expected.name());
    assertThat(health(client).getDetails()).containsEntry("client", Map.of("transport", expected));
  }

  @Test
  void bundlesGiveMutualTlsAndCanBeReloaded(@TempDir Path folder) throws Exception {
    String[] first = Bundles.write(folder, "first", "reactor.rdma.client.ssl.bundle=first");
    String[] second = Bundles.write(folder, "second", "reactor.rdma.client.ssl.bundle=second");
    ConfigurableApplicationContext server =
        apps.plain(
            List.of(Probe.class),
            StringUtils.concatenateStringArrays(
                first,
                new String[] {
                  SERVER,
                  "reactor.rdma.server.ssl.bundle=first",
                  "reactor.rdma.server.ssl.client-auth=need"
                }));
    assertThat(call(clientOf(server, first), "ABOUT")).isEqualTo("SHARED_MEMORY TLS");

    ConfigurableApplicationContext noCertificate = clientOf(server, first[2], first[3]);
    assertThatThrownBy(() -> call(noCertificate, "ABOUT")).hasStackTraceContaining("SSL");
    ConfigurableApplicationContext stranger = clientOf(server, second);
    assertThatThrownBy(() -> call(stranger, "ABOUT")).hasStackTraceContaining("PKIX");

    server
        .getBean(SslBundleRegistry.class)
        .updateBundle("first", stranger.getBean(SslBundles.class).getBundle("second"));
    assertThat(call(stranger, "ABOUT")).isEqualTo("SHARED_MEMORY TLS");

    ConfigurableApplicationContext wrongName =
        clientOf(
            server, StringUtils.addStringToArray(second, "reactor.rdma.client.host=localhost"));
    assertThatThrownBy(() -> call(wrongName, "ABOUT"))
        .hasStackTraceContaining("matching localhost");
  }

  @Test
  void healthFollowsTheListenerAndTheClient() {
    ConfigurableApplicationContext server = apps.plain(List.of(), SERVER);
    ConfigurableApplicationContext client = clientOf(server, "reactor.rdma.client.timeout=3s");
    assertThat(health(server).getStatus()).isEqualTo(Status.UP);
    assertThat(health(server).getDetails())
        .containsEntry(
            "server",
            Map.of(
                "address",
                "127.0.0.1:" + Apps.port(server, "rdma.server"),
                "transport",
                TransportKind.SHARED_MEMORY));
    assertThat(health(client).getStatus()).isEqualTo(Status.UP);

    server.stop();
    assertThat(health(server).getStatus()).isEqualTo(Status.DOWN);
    assertThat(health(client).getStatus()).isEqualTo(Status.DOWN);

    server.start();
    assertThat(health(server).getStatus()).isEqualTo(Status.UP);
    assertThat(apps.client(server).call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
  }

  @Test
  void healthIsDownWhileEveryAddressOfANamedClientIsDead() {
    String alive = "127.0.0.1:" + Apps.port(apps.plain(List.of(), SERVER), "rdma.server");
    String dead = "127.0.0.1:" + Machine.freePort();
    String stock = "reactor.rdma.clients.stock.addresses=" + dead + "," + alive;
    Map<String, TransportKind> up = Map.of("transport", TransportKind.SHARED_MEMORY);

    assertThat(health(apps.plain(List.of(), stock)))
        .isEqualTo(Health.up().withDetail("clients.stock", up).build());

    Health partly =
        health(apps.plain(List.of(), stock, "reactor.rdma.clients.prices.addresses=" + dead));
    assertThat(partly.getStatus()).isEqualTo(Status.DOWN);
    assertThat(partly.getDetails()).containsEntry("clients.stock", up);
    assertThat(partly.getDetails().get("clients.prices")).asString().contains(dead);
  }

  @Test
  void shutdownRefusesNewClientsAndAnswersWhatHasStarted() {
    ConfigurableApplicationContext server = apps.plain(List.of(Probe.class), SERVER);
    Probe probe = server.getBean(Probe.class);
    RdmaClient late = RdmaClient.create().port(Apps.port(server, "rdma.server"));
    CompletableFuture<RespValue> reply = apps.client(server).call("HOLD").toFuture();
    await().atMost(PATIENCE).until(() -> probe.answer.currentSubscriberCount() == 1);

    CompletableFuture<Void> closed = CompletableFuture.runAsync(server::close);
    await().atMost(PATIENCE).until(() -> catchThrowable(() -> late.connectNow().dispose()) != null);
    assertThat(closed).isNotDone();
    probe.answer.tryEmitValue("at last");

    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo(RespValue.bulk("at last"));
    assertThat(closed).succeedsWithin(PATIENCE);
  }

  @Test
  void shutdownGivesUpAtBootsTimeLimit() {
    ConfigurableApplicationContext server =
        apps.plain(
            List.of(Probe.class), SERVER, "spring.lifecycle.timeout-per-shutdown-phase=200ms");
    Probe probe = server.getBean(Probe.class);
    CompletableFuture<RespValue> reply = apps.client(server).call("HOLD").toFuture();
    await().atMost(PATIENCE).until(() -> probe.answer.currentSubscriberCount() == 1);
    server.close();
    assertThat(reply)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(ConnectionLostException.class);
  }
}
