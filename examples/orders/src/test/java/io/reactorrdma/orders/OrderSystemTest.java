package io.reactorrdma.orders;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.reactorrdma.orders.api.Orders;
import io.reactorrdma.orders.api.Orders.Order;
import io.reactorrdma.orders.api.Orders.Receipt;
import io.reactorrdma.orders.api.Stock;
import io.reactorrdma.orders.api.Stock.Lot;
import io.reactorrdma.orders.common.Tokens;
import io.reactorrdma.orders.desk.DeskApplication;
import io.reactorrdma.orders.shop.ShopApplication;
import io.reactorrdma.orders.stock.StockApplication;
import io.reactorrdma.service.JsonCodec;
import io.reactorrdma.service.RespServices;
import io.reactorrdma.spring.RespClientProxyFactory;
import io.reactorrdma.testing.Machine;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpMethod;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** The three services in one JVM, with their own properties but for the ports. */
class OrderSystemTest {
  private static final String KEY = UUID.randomUUID().toString();
  private static final String ANN = new Tokens(KEY).issue("ann", "buy restock");
  private static final Context AS_ANN =
      ReactiveSecurityContextHolder.withAuthentication(new BearerTokenAuthenticationToken(ANN));

  private static final int STOCK = Machine.freePort();
  private static final int[] DESKS = {Machine.freePort(), Machine.freePort()};
  private static final Deque<ConfigurableApplicationContext> running = new ArrayDeque<>();
  private static ConfigurableApplicationContext shop;

  @BeforeAll
  static void start() {
    run(StockApplication.class, "stock", "--reactor.rdma.server.port=" + STOCK);
    String registry = "--spring.cloud.discovery.client.simple.instances.desk";
    shop =
        run(
            ShopApplication.class,
            "shop",
            "--server.port=0",
            registry + "[0].uri=resp://127.0.0.1:" + DESKS[0],
            registry + "[1].uri=resp://127.0.0.1:" + DESKS[1]);
  }

  @AfterAll
  static void stop() {
    running.forEach(ConfigurableApplicationContext::close);
  }

  private static ConfigurableApplicationContext run(Class<?> main, String name, String... more) {
    List<String> arguments = new ArrayList<>(List.of(more));
    arguments.add("--orders.key=" + KEY);
    arguments.add("--logging.level.audit=warn");
    arguments.add("--spring.main.banner-mode=off");
    arguments.add("--spring.reactor.netty.shutdown-quiet-period=50ms");
    if (!name.equals("stock")) {
      arguments.add("--reactor.rdma.clients.stock.addresses=127.0.0.1:" + STOCK);
    }
    running.push(
        new SpringApplicationBuilder(main).profiles(name).run(arguments.toArray(String[]::new)));
    return running.getFirst();
  }

  private static ConfigurableApplicationContext desk(Class<?> version, int index) {
    return run(version, "desk", "--reactor.rdma.server.port=" + DESKS[index]);
  }

  private static WebClient web(String token) {
    return WebClient.builder()
        .baseUrl("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port"))
        .defaultHeaders(headers -> headers.setBearerAuth(token))
        .build();
  }

  private static String send(String token, String path, Object body) {
    return web(token)
        .method(path.startsWith("/orders") ? HttpMethod.PUT : HttpMethod.POST)
        .uri(path)
        .bodyValue(body)
        .exchangeToMono(reply -> reply.toEntity(String.class))
        .map(reply -> reply.getStatusCode().value() + " " + reply.getBody())
        .block(PATIENCE);
  }

  @Test
  void aCustomerRestocksOrdersUploadsAndIsToldWhyNot() {
    String bob = new Tokens(KEY).issue("bob", "browse");
    Lot three = new Lot("tea", 3);
    byte[] file = new byte[3 << 20];
    new Random(1).nextBytes(file);
    CRC32 crc = new CRC32();
    crc.update(file);

    try (ConfigurableApplicationContext desk = desk(DeskApplication.class, 1)) {
      assertThat(send(ANN, "/stock", List.of(three, new Lot("tea", 2))))
          .isEqualTo("200 [{\"item\":\"tea\",\"count\":3},{\"item\":\"tea\",\"count\":5}]");
      await()
          .atMost(PATIENCE)
          .until(() -> send(bob, "/orders/1", three), reply -> reply.startsWith("403"));
      for (int time = 0; time < 2; time++) {
        assertThat(send(ANN, "/orders/1?note=gift", three))
            .contains("200", "\"customer\":\"ann\"", "\"note\":\"gift\"");
      }
      assertThat(Thread.getAllStackTraces().keySet())
          .extracting(Thread::getName)
          .contains("database-1");
      assertThat(send(ANN, "/orders/2", three)).contains("409", "Only 2 left");
      assertThat(send(ANN, "/orders/2", new Lot("tea", -1))).startsWith("400");
      assertThat(send(bob, "/stock", List.of(three))).startsWith("403");
      assertThat(
              web(ANN)
                  .put()
                  .uri("/orders/1/file")
                  .bodyValue(file)
                  .retrieve()
                  .bodyToMono(Receipt.class)
                  .block(PATIENCE))
          .isEqualTo(new Receipt(file.length, crc.getValue()));
    }
    assertThat(send(ANN, "/orders/2", three)).startsWith("503");

    var seen = web(bob).get().uri("/stock").retrieve().bodyToFlux(Lot.class).next().toFuture();
    await()
        .atMost(PATIENCE)
        .until(() -> send(ANN, "/stock", List.of(new Lot("jam", 1))) != null && seen.isDone());
    assertThat(seen.join().item()).isEqualTo("jam");
  }

  @Test
  void bothVersionsOfTheInterfaceAgree() {
    RespServices.create()
        .codec(JsonCodec.create())
        .assertCompatible(FirstVersion.Orders.class, Orders.class);
  }

  @Test
  void aRollingUpgradeUnderLoadFailsNoCall() throws Exception {
    int plenty = 1_000_000_000;
    assertThat(restock(plenty)).isEqualTo(plenty);
    var first = desk(FirstVersion.class, 0);
    var second = desk(FirstVersion.class, 1);
    var older =
        shop.getBean(RespClientProxyFactory.class).createClient(FirstVersion.Orders.class, "desk");
    Orders newer = shop.getBean(Orders.class);
    AtomicInteger ids = new AtomicInteger();
    AtomicInteger placed = new AtomicInteger();
    AtomicInteger withNote = new AtomicInteger();
    Mono<Void> oneOfEach =
        Mono.defer(
            () -> {
              String a = "rice" + ids.incrementAndGet();
              String b = "rice" + ids.incrementAndGet();
              return older
                  .place("rice", 1, a)
                  .doOnSuccess(
                      order ->
                          assertThat(order)
                              .isEqualTo(new FirstVersion.Orders.Order(a, "ann", "rice", 1)))
                  .then(newer.place(b, "rice", 2, "gift"))
                  .doOnSuccess(
                      order -> {
                        assertThat(order)
                            .isIn(
                                new Order(b, "ann", "rice", 2, null),
                                new Order(b, "ann", "rice", 2, "gift"));
                        withNote.addAndGet(order.note() == null ? 0 : 1);
                        placed.addAndGet(3);
                      })
                  .then();
            });
    // The other test leaves the shop with every desk down, and it finds them again after a pause.
    await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(() -> oneOfEach.contextWrite(AS_ANN).thenReturn(true).block());
    AtomicBoolean goOn = new AtomicBoolean(true);
    CompletableFuture<Void> load =
        Flux.range(0, 8)
            .flatMap(caller -> oneOfEach.repeat(goOn::get))
            .contextWrite(AS_ANN)
            .then()
            .toFuture();

    awaitCalls(first, load);
    awaitCalls(second, load);
    assertThat(withNote).hasValue(0);
    first.close();
    try (var upgraded = desk(DeskApplication.class, 0)) {
      awaitCalls(upgraded, load);
      second.close();
      try (var last = desk(DeskApplication.class, 1)) {
        awaitCalls(last, load);
        goOn.set(false);
        load.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
      }
    }

    assertThat(withNote).hasPositiveValue();
    assertThat(restock(1))
        .as("Each order took its items once")
        .isEqualTo(plenty - placed.get() + 1);
  }

  private static int restock(int count) {
    Flux<Lot> levels = shop.getBean(Stock.class).restock(Flux.just(new Lot("rice", count)));
    return levels.contextWrite(AS_ANN).blockLast(PATIENCE).count();
  }

  private static void awaitCalls(ConfigurableApplicationContext desk, CompletableFuture<?> load) {
    var timers =
        desk.getBean(MeterRegistry.class)
            .find("reactor.rdma.server.commands")
            .tags("service", "Orders", "method", "place");
    await()
        .atMost(PATIENCE)
        .until(() -> load.isDone() || timers.timers().stream().mapToLong(Timer::count).sum() > 100);
    load.getNow(null);
  }
}
