package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.reactorrdma.api.Blocking;
import io.reactorrdma.api.RespName;
import io.reactorrdma.api.RespService;
import io.reactorrdma.client.resp.CallInterceptor;
import io.reactorrdma.client.resp.CallNotSentException;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.server.resp.Request;
import io.reactorrdma.server.resp.RequestInterceptor;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.ExceptionHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A {@link RespService}, with the beans and properties that change how it is served and called. */
class ServiceBeansTest {
  @RegisterExtension final Apps apps = new Apps();

  static final class SoldOutException extends RuntimeException {
    private static final long serialVersionUID = 1;
    final int left;

    SoldOutException(int left) {
      super("only " + left + " left");
      this.left = left;
    }
  }

  @RespService("shop")
  interface Shop {
    Flux<String> watch();

    @RespName("buy")
    Mono<Void> purchase();

    @RespCommand("WHERE")
    Mono<String> thread();

    Mono<Void> hold() throws InterruptedException;
  }

  interface Branch extends Shop {}

  @RespController
  static class Till implements Branch {
    final CountDownLatch holding = new CountDownLatch(1);

    @Override
    public Flux<String> watch() {
      return Flux.deferContextual(
          context ->
              Flux.just(
                  "" + Request.from(context).orElseThrow().header("path"),
                  context.getOrDefault("path", "")));
    }

    @Override
    public Mono<Void> purchase() {
      return Mono.error(new SoldOutException(3));
    }

    @Override
    @Blocking
    public Mono<String> thread() {
      return Mono.just(Thread.currentThread().getName());
    }

    @Override
    @Blocking
    public Mono<Void> hold() throws InterruptedException {
      holding.countDown();
      new CountDownLatch(1).await();
      return Mono.empty();
    }

    @ExceptionHandler
    String everything(Exception error) {
      return "something went wrong";
    }
  }

  static class Interceptors {
    private static CallInterceptor adding(String step) {
      return (call, next) ->
          next.apply(call.header("path", call.headers().getOrDefault("path", "") + step));
    }

    private static RequestInterceptor noting(String step) {
      return (request, next) ->
          next.contextWrite(
              context -> context.put("path", step + context.getOrDefault("path", "")));
    }

    @Bean
    @Order(2)
    CallInterceptor b() {
      return adding("b");
    }

    @Bean
    @Order(1)
    CallInterceptor a() {
      return adding("a");
    }

    @Bean
    @Order(2)
    RequestInterceptor inner() {
      return noting("2");
    }

    @Bean
    @Order(1)
    RequestInterceptor outer() {
      return noting("1");
    }
  }

  private static Shop shop(ConfigurableApplicationContext app, String client) {
    return app.getBean(RespClientProxyFactory.class).createClient(Shop.class, client);
  }

  @Test
  void interceptorBeansApplyInOrderAndAClientMayChooseAmongThem() {
    int port =
        Apps.port(
            apps.plain(List.of(Till.class, Interceptors.class), "reactor.rdma.server.port=0"),
            "rdma.server");
    var caller =
        apps.plain(
            List.of(Interceptors.class),
            "reactor.rdma.client.port=" + port,
            "reactor.rdma.clients.chosen.port=" + port,
            "reactor.rdma.clients.chosen.interceptors=b,a,b",
            "reactor.rdma.clients.bare.port=" + port,
            "reactor.rdma.clients.bare.interceptors=");

    assertThat(shop(caller, "respClient").watch().collectList().block(PATIENCE))
        .containsExactly("ab", "21");
    assertThat(shop(caller, "chosen").watch().blockFirst(PATIENCE)).isEqualTo("bab");
    assertThat(shop(caller, "bare").watch().blockFirst(PATIENCE)).isEqualTo("null");
    assertThatThrownBy(
            () ->
                apps.plain(
                    List.of(Interceptors.class),
                    "reactor.rdma.client.port=" + port,
                    "reactor.rdma.client.interceptors=c"))
        .hasStackTraceContaining("The CallInterceptor beans are [");
  }

  static class Customized {
    @Bean
    ExecutorService database() {
      return Executors.newCachedThreadPool(task -> new Thread(task, "database"));
    }

    @Bean
    RespServicesCustomizer services(ExecutorService database) {
      return services -> services.error(SoldOutException.class).blockingExecutor(database);
    }
  }

  @Test
  void aCustomizerRegistersExceptionsAndAnExecutorAndThePropertiesStillBoundIt() throws Exception {
    var server =
        apps.plain(
            List.of(Till.class, Customized.class),
            "reactor.rdma.server.port=0",
            "reactor.rdma.server.max-blocking-calls=1",
            "reactor.rdma.server.max-queued-calls=0");
    var caller =
        apps.plain(
            List.of(Customized.class),
            "reactor.rdma.client.port=" + Apps.port(server, "rdma.server"));
    Shop shop = shop(caller, "respClient");

    assertThatExceptionOfType(SoldOutException.class)
        .isThrownBy(() -> shop.purchase().block(PATIENCE))
        .matches(error -> error.left == 3);
    assertThatThrownBy(() -> caller.getBean(RespClient.class).call("SHOP", "BUY").block(PATIENCE))
        .hasMessage("ERR something went wrong");

    var held = shop.hold().subscribe();
    server.getBean(Till.class).holding.await();
    assertThatExceptionOfType(CallNotSentException.class)
        .isThrownBy(() -> shop.thread().block(PATIENCE))
        .withStackTraceContaining("BUSY");
    held.dispose();
    await()
        .atMost(PATIENCE)
        .ignoreException(CallNotSentException.class)
        .until(() -> shop.thread().block(PATIENCE), "database"::equals);
  }

  static class Spans implements ObservationHandler<Observation.Context> {
    final Queue<String> names = new ConcurrentLinkedQueue<>();

    @Override
    public boolean supportsContext(Observation.Context context) {
      return context.getName().startsWith("reactor.rdma");
    }

    @Override
    public void onStop(Observation.Context context) {
      names.add(context.getContextualName());
    }
  }

  @Test
  void bothEndsMeasureAndTraceByServiceAndMethod() {
    var server = apps.full(List.of(Till.class, Spans.class), "reactor.rdma.server.port=0");
    var caller =
        apps.full(
            List.of(Spans.class), "reactor.rdma.client.port=" + Apps.port(server, "rdma.server"));
    Shop shop = shop(caller, "respClient");

    shop.watch().blockLast(PATIENCE);
    shop.thread().block(PATIENCE);

    for (var app : List.of(server, caller)) {
      String timer = "reactor.rdma.%s.commands".formatted(app.equals(server) ? "server" : "client");
      await()
          .atMost(PATIENCE)
          .untilAsserted(
              () -> {
                assertThat(app.getBean(Spans.class).names).contains("shop/watch", "shop/thread");
                assertThat(
                        app.getBean(MeterRegistry.class)
                            .find(timer)
                            .tags("service", "shop", "method", "watch", "outcome", "success")
                            .timers())
                    .singleElement()
                    .matches(found -> found.count() == 1);
              });
    }
  }
}
