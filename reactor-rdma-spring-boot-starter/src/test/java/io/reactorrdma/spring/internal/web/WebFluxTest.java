package io.reactorrdma.spring.internal.web;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.netty.util.NetUtil;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.doctor.Doctor;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.spring.Apps;
import io.reactorrdma.spring.Bundles;
import io.reactorrdma.spring.RdmaHttpClientCustomizer;
import io.reactorrdma.testing.Machine;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.reactor.netty.NettyRouteProvider;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.HttpResources;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServerRequest;

class WebFluxTest {
  private static final String ENABLED = "reactor.rdma.webflux.enabled=true";

  @RegisterExtension final Apps apps = new Apps();

  @RestController
  static class Web {
    final Sinks.One<String> answer = Sinks.one();

    @GetMapping("/")
    String about(ServerHttpRequest request) {
      HttpServerRequest netty = ServerHttpRequestDecorator.getNativeRequest(request);
      StringBuilder about = new StringBuilder();
      netty.withConnection(connection -> about.append(TransportKind.of(connection.channel())));
      return about + " " + netty.scheme() + " " + netty.protocol();
    }

    @GetMapping("/host")
    String host(ServerHttpRequest request) {
      return request.getURI().getHost();
    }

    @GetMapping("/hold")
    Mono<String> hold() {
      return answer.asMono();
    }
  }

  static class Customizers {
    @Bean
    RdmaHttpClientCustomizer http2() {
      return client -> client.protocol(HttpProtocol.H2C);
    }

    @Bean
    NettyRouteProvider route() {
      return routes ->
          routes.get("/route", (request, response) -> response.sendString(Mono.just("routed")));
    }
  }

  private static WebClient rdma(ConfigurableApplicationContext app, String scheme) {
    return app.getBean(WebClient.Builder.class)
        .clientConnector(app.getBean("rdmaClientHttpConnector", ClientHttpConnector.class))
        .baseUrl(scheme + "://127.0.0.1:" + Apps.port(app, "rdma.webflux"))
        .build();
  }

  private static Mono<String> get(WebClient client, String path) {
    return client.get().uri(path).retrieve().bodyToMono(String.class);
  }

  @Test
  void oneApplicationServesRdmaAndTcpOnTheSamePort() {
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class),
            ENABLED,
            "management.health.redis.enabled=false",
            "management.endpoint.health.show-details=always");
    WebClient ordinary =
        app.getBean(WebClient.Builder.class)
            .baseUrl("http://127.0.0.1:" + Apps.port(app, "server"))
            .build();

    assertThat(Apps.port(app, "rdma.webflux")).isEqualTo(Apps.port(app, "server"));
    assertThat(get(rdma(app, "http"), "/").block(PATIENCE))
        .isEqualTo("SHARED_MEMORY http HTTP/1.1");
    assertThat(get(ordinary, "/").block(PATIENCE)).isEqualTo("TCP http HTTP/1.1");
    assertThat(get(ordinary, "/actuator/health/rdma").block(PATIENCE))
        .contains("\"UP\"", "SHARED_MEMORY");
  }

  @Test
  void aBusyClientInModeAutoMovesFromBootsOwnPort() {
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class),
            ENABLED,
            "reactor.rdma.webflux.port=" + Machine.freePort(),
            "reactor.rdma.webclient.mode=auto");
    WebClient client =
        rdma(app, "http").mutate().baseUrl("http://127.0.0.1:" + Apps.port(app, "server")).build();

    assertThat(get(client, "/").block(PATIENCE)).isEqualTo("TCP http HTTP/1.1");
    assertThat(get(client, "/").repeat().any("SHARED_MEMORY http HTTP/1.1"::equals).block(PATIENCE))
        .isTrue();
  }

  @Test
  void withMovesOffBootsOwnServerIsAStrangerToAGreeting() {
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class),
            ENABLED,
            "reactor.rdma.webflux.port=" + Machine.freePort(),
            "reactor.rdma.webflux.moves=false");
    var address = new InetSocketAddress(NetUtil.LOCALHOST4, Apps.port(app, "server"));

    assertThat(Doctor.examinePath(RdmaSettings.defaults(), address).block(PATIENCE))
        .singleElement()
        .satisfies(path -> assertThat(path.detail()).contains("stays on TCP", "greeting"));
  }

  static class OwnTcpLoops {
    @Bean
    NettyServerCustomizer loops() {
      return server -> server.runOn(HttpResources.get());
    }
  }

  static class OwnRdmaLoops {
    @Bean
    NettyServerCustomizer loops() {
      return server -> server.runOn(RdmaLoopResources.create());
    }
  }

  @Test
  void aCustomizersTcpLoopsDoNotTakeTheSecondServerOffRdma() {
    ConfigurableApplicationContext app = apps.web(List.of(Web.class, OwnTcpLoops.class), ENABLED);

    assertThat(get(rdma(app, "http"), "/").block(PATIENCE)).startsWith("SHARED_MEMORY");
  }

  @Test
  void aCustomizersRdmaLoopsPutBootsOwnServerOnRdma() {
    ConfigurableApplicationContext app = apps.web(List.of(Web.class, OwnRdmaLoops.class));
    HttpClient client =
        HttpClient.newConnection()
            .runOn(RdmaLoopResources.create())
            .host("127.0.0.1")
            .port(Apps.port(app, "server"));

    assertThat(client.get().responseContent().aggregate().asString().block(PATIENCE))
        .startsWith("SHARED_MEMORY");
  }

  @Test
  void http2AndRoutesCarryOver() {
    int port = Machine.freePort();
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class, Customizers.class),
            ENABLED,
            "server.http2.enabled=true",
            "reactor.rdma.webflux.port=" + port);
    assertThat(Apps.port(app, "rdma.webflux")).isEqualTo(port);
    assertThat(get(rdma(app, "http"), "/").block(PATIENCE))
        .isEqualTo("SHARED_MEMORY http HTTP/2.0");
    assertThat(get(rdma(app, "http"), "/route").block(PATIENCE)).isEqualTo("routed");
  }

  @ParameterizedTest
  @CsvSource({"native,localhost", "none,127.0.0.1"})
  void forwardedHeadersAreTrustedOnlyIfTheyAreOnTcp(String strategy, String host) {
    ConfigurableApplicationContext app =
        apps.web(List.of(Web.class), ENABLED, "server.forward-headers-strategy=" + strategy);
    WebClient tcp = WebClient.create("http://127.0.0.1:" + Apps.port(app, "server"));
    for (WebClient client : List.of(tcp, rdma(app, "http"))) {
      WebClient proxy = client.mutate().defaultHeader("X-Forwarded-Host", "localhost").build();
      assertThat(get(proxy, "/host").block(PATIENCE)).isEqualTo(host);
    }
  }

  @Test
  void tlsCarriesOver(@TempDir Path folder) throws Exception {
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class),
            Bundles.write(
                folder,
                "web",
                ENABLED,
                "server.ssl.bundle=web",
                "server.ssl.client-auth=need",
                "reactor.rdma.webclient.ssl.bundle=web"));
    assertThat(get(rdma(app, "https"), "/").block(PATIENCE))
        .isEqualTo("SHARED_MEMORY https HTTP/1.1");
    assertThatThrownBy(() -> get(rdma(app, "http"), "/").block(PATIENCE))
        .isInstanceOf(WebClientRequestException.class);
  }

  static class SecureHttp2 {
    @Bean
    RdmaHttpClientCustomizer http2() {
      return client -> client.protocol(HttpProtocol.H2, HttpProtocol.HTTP11);
    }
  }

  @Test
  void aBundleOffersHttp2WhenTheClientIsToSpeakIt(@TempDir Path folder) throws Exception {
    ConfigurableApplicationContext app =
        apps.web(
            List.of(Web.class, SecureHttp2.class),
            Bundles.write(
                folder,
                "web",
                ENABLED,
                "server.ssl.bundle=web",
                "server.http2.enabled=true",
                "reactor.rdma.webclient.ssl.bundle=web"));
    assertThat(get(rdma(app, "https"), "/").block(PATIENCE))
        .isEqualTo("SHARED_MEMORY https HTTP/2.0");
  }

  @Test
  void withNoWebServerThereIsNoListenerToBeDown() {
    ConfigurableApplicationContext app = apps.plain(List.of(), ENABLED);
    assertThat(app.getEnvironment().containsProperty("local.rdma.webflux.port")).isFalse();
    assertThat(app.getBean(ReactiveHealthIndicator.class).health().block(PATIENCE))
        .isEqualTo(Health.up().build());
  }

  @Test
  void shutdownAnswersWhatHasStarted() {
    ConfigurableApplicationContext app = apps.web(List.of(Web.class), ENABLED);
    Web web = app.getBean(Web.class);
    int port = Apps.port(app, "rdma.webflux");
    ConfigurableApplicationContext caller =
        apps.plain(List.of(), "reactor.rdma.webclient.enabled=true");
    WebClient client =
        WebClient.builder()
            .clientConnector(caller.getBean("rdmaClientHttpConnector", ClientHttpConnector.class))
            .build();
    CompletableFuture<String> reply = get(client, "http://127.0.0.1:" + port + "/hold").toFuture();
    await().atMost(PATIENCE).until(() -> web.answer.currentSubscriberCount() == 1);

    CompletableFuture<Void> closed = CompletableFuture.runAsync(app::close);
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                catchThrowable(() -> RdmaClient.create().port(port).connectNow().dispose())
                    != null);
    assertThat(closed).isNotDone();
    web.answer.tryEmitValue("at last");

    assertThat(reply).succeedsWithin(PATIENCE).isEqualTo("at last");
    assertThat(closed).succeedsWithin(PATIENCE);
  }
}
