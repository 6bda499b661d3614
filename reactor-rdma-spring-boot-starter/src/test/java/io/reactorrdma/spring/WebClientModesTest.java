package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.reactorrdma.channel.RdmaLoopResources;
import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.channel.TransportMode;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.RdmaServer;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.RespHandler;
import io.reactorrdma.spring.internal.lifecycle.RdmaRuntimeHints;
import io.reactorrdma.testing.Machine;
import io.reactorrdma.verbs.RdmaProvider;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class WebClientModesTest {
  @RegisterExtension final Apps apps = new Apps();

  private String serve(TransportMode mode) {
    DisposableServer server =
        HttpServer.create()
            .runOn(RdmaLoopResources.create().mode(mode))
            .host("127.0.0.1")
            .port(0)
            .route(
                routes ->
                    routes
                        .get("/never", (in, out) -> Mono.never())
                        .get(
                            "/",
                            (in, out) ->
                                out.sendString(
                                    Mono.create(
                                        sink ->
                                            out.withConnection(
                                                c ->
                                                    sink.success(
                                                        TransportKind.of(c.channel()).name()))))))
            .bindNow();
    apps.closeLater((AutoCloseable) server::disposeNow);
    return "http://127.0.0.1:" + server.port();
  }

  private static Mono<String> get(ConfigurableApplicationContext app, String url) {
    return WebClient.builder()
        .clientConnector(app.getBean("rdmaClientHttpConnector", ClientHttpConnector.class))
        .build()
        .get()
        .uri(url)
        .retrieve()
        .bodyToMono(String.class);
  }

  @ParameterizedTest
  @CsvSource({
    "webclient.mode=auto, AUTO, TCP",
    "webclient.mode=auto, RDMA, SHARED_MEMORY",
    "webclient.mode=auto, TCP, TCP",
    "webclient.mode=tcp, AUTO, TCP",
    "webclient.enabled=true, AUTO, SHARED_MEMORY",
    "webclient.enabled=false, AUTO, TCP",
    "webflux.enabled=false, AUTO, TCP"
  })
  void onePropertyChoosesTheConnectorsTransport(
      String property, TransportMode server, String expected) {
    assertThat(
            get(apps.plain(List.of(), "reactor.rdma." + property), serve(server)).block(PATIENCE))
        .isEqualTo(expected);
  }

  @Test
  void withRdmaOffEveryBeanWorksOverTcp() {
    int port = Machine.freePort();
    var app =
        apps.web(
            List.of(),
            "reactor.rdma.enabled=false",
            "reactor.rdma.webflux.enabled=true",
            "reactor.rdma.server.port=" + port,
            "reactor.rdma.client.port=" + port);
    RespClient client = app.getBean(RespClient.class);

    assertThat(get(app, serve(TransportMode.AUTO)).block(PATIENCE)).isEqualTo("TCP");
    assertThat(client.call("PING").block(PATIENCE).asString()).isEqualTo("PONG");
    assertThat(client.transport()).contains(TransportKind.TCP);
    assertThat(app.getEnvironment().getProperty("local.rdma.webflux.port")).isNull();
  }

  @Test
  void bootsTimeoutsReachTheConnector() {
    var app =
        apps.plain(
            List.of(),
            "reactor.rdma.webclient.enabled=true",
            "spring.http.clients.read-timeout=200ms");
    assertThatThrownBy(() -> get(app, serve(TransportMode.RDMA) + "/never").block(PATIENCE))
        .hasStackTraceContaining("ReadTimeoutException");

    DisposableServer silent = RdmaServer.create().bindNow();
    apps.closeLater((AutoCloseable) silent::disposeNow);
    var listener = silent.channel();
    listener.eventLoop().submit(() -> listener.config().setAutoRead(false)).syncUninterruptibly();
    var other =
        apps.plain(
            List.of(),
            "reactor.rdma.webclient.enabled=true",
            "spring.http.clients.connect-timeout=150ms");
    assertThatThrownBy(() -> get(other, "http://127.0.0.1:" + silent.port()).block(PATIENCE))
        .hasMessageContaining("after 150 ms");
  }

  interface Blocking {
    @GetExchange("/")
    String kind();
  }

  interface Reactive {
    @GetExchange("/")
    Mono<String> kind();
  }

  interface Impatient {
    @GetExchange("/never")
    Mono<String> never();
  }

  interface Outside {
    @GetExchange("/")
    Mono<String> kind();
  }

  @ImportHttpServices(group = "blocking", types = Blocking.class)
  @ImportHttpServices(
      group = "reactive",
      types = Reactive.class,
      clientType = ClientType.WEB_CLIENT)
  @ImportHttpServices(group = "outside", types = Outside.class, clientType = ClientType.WEB_CLIENT)
  @ImportHttpServices(
      group = "impatient",
      types = Impatient.class,
      clientType = ClientType.WEB_CLIENT)
  static class Groups {}

  @Test
  void onlyTheNamedGroupsMoveAndEachKeepsItsTimeout() {
    String url = ".base-url=" + serve(TransportMode.AUTO);
    String group = "spring.http.serviceclient.";
    var app =
        apps.full(
            List.of(Groups.class),
            "reactor.rdma.webclient.groups=blocking, reactive, impatient",
            group + "blocking" + url,
            group + "reactive" + url,
            group + "outside" + url,
            group + "impatient" + url,
            group + "impatient.read-timeout=200ms");

    assertThat(app.getBean(Blocking.class).kind()).isEqualTo("SHARED_MEMORY");
    assertThat(app.getBean(Reactive.class).kind().block(PATIENCE)).isEqualTo("SHARED_MEMORY");
    assertThat(app.getBean(Outside.class).kind().block(PATIENCE)).isEqualTo("TCP");
    assertThatThrownBy(() -> app.getBean(Impatient.class).never().block(PATIENCE))
        .hasStackTraceContaining("ReadTimeoutException");
    assertThatThrownBy(
            () -> apps.full(List.of(Groups.class), "reactor.rdma.webclient.groups=reactiv"))
        .hasStackTraceContaining("The groups are [blocking, impatient, outside, reactive]");
  }

  @RestController
  static class Slow {
    final Sinks.One<String> answer = Sinks.one();
    final AtomicInteger started = new AtomicInteger();

    @GetMapping("/")
    Mono<String> slow() {
      started.incrementAndGet();
      return answer.asMono();
    }
  }

  @Test
  void aHundredCallsShareEightMegabytesWithRedisAndGiveThemBack() {
    DisposableServer redis =
        RdmaServer.create().handle(RespHandler.builder().include(Cache.create()).build()).bindNow();
    apps.closeLater((AutoCloseable) () -> redis.disposeNow(Duration.ZERO));
    var app =
        apps.web(
            List.of(Slow.class),
            "reactor.rdma.webflux.enabled=true",
            "reactor.rdma.redis.enabled=true",
            "reactor.rdma.settings.pinned-budget=8MB",
            "reactor.rdma.webclient.max-idle-time=1s",
            "spring.data.redis.host=127.0.0.1",
            "spring.data.redis.port=" + redis.port());
    Slow slow = app.getBean(Slow.class);
    Mono<String> call = get(app, "http://127.0.0.1:" + Apps.port(app, "rdma.webflux"));

    CompletableFuture<Long> burst =
        Flux.range(0, 100).flatMap(i -> call).filter("done"::equals).count().toFuture();
    await().atMost(PATIENCE).until(() -> slow.started.get() >= 9 || burst.isDone());
    assertThat(app.getBean(StringRedisTemplate.class).opsForValue().increment("n")).isEqualTo(1);
    slow.answer.tryEmitValue("done");
    assertThat(burst).succeedsWithin(PATIENCE).isEqualTo(100L);

    MeterRegistry meters = app.getBean(MeterRegistry.class);
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                meters.get("reactor.rdma.pinned").gauges().stream()
                        .mapToDouble(gauge -> gauge.value())
                        .sum()
                    < 1 << 20);
  }

  @Test
  void theHintsNameWhatIsReachedByName() {
    RuntimeHints hints = new RuntimeHints();
    new RdmaRuntimeHints().registerHints(hints, getClass().getClassLoader());

    assertThat(
            RuntimeHintsPredicates.resource()
                .forResource("META-INF/native/reactor-rdma/libreactor-rdma-x86_64.so"))
        .accepts(hints);
    assertThat(RuntimeHintsPredicates.reflection().onType(RdmaProvider.shm().getClass()))
        .accepts(hints);
    assertThat(RuntimeHintsPredicates.reflection().onFieldAccess(RedisClient.class, "redisURI"))
        .accepts(hints);
  }
}
