package io.reactorrdma.compatibility.boot;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.endpoint.RdmaSettings;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.cache.Cache;
import io.reactorrdma.server.resp.CommandSet;
import io.reactorrdma.spring.RdmaClientCustomizer;
import io.reactorrdma.spring.RdmaServerCustomizer;
import io.reactorrdma.spring.RespClientCustomizer;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.publisher.Mono;

/** Serves {@link Shop}, calls it with the starter's clients, prints what it saw, and ends. */
@SpringBootApplication(proxyBeanMethods = false)
public class ShopApplication {
  private static final AtomicInteger serverConnections = new AtomicInteger();
  private static final AtomicInteger clientConnections = new AtomicInteger();

  ShopApplication() {}

  /** Prints each finding on a line that starts with {@code "> "}. */
  public static void main(String[] arguments) {
    try (ConfigurableApplicationContext context =
        new SpringApplicationBuilder(ShopApplication.class)
            .web(WebApplicationType.NONE)
            .properties(
                "logging.level.root=warn",
                "reactor.rdma.settings.window-memory=512KB",
                "reactor.rdma.settings.spin-time=0",
                "reactor.rdma.settings.connect-timeout=1m",
                "reactor.rdma.settings.provider=shm",
                "reactor.rdma.server.port=7000",
                "reactor.rdma.server.mode=rdma",
                "reactor.rdma.server.password=example",
                "reactor.rdma.server.max-reply-elements=3",
                "reactor.rdma.client.port=7000",
                "reactor.rdma.client.password=example",
                "reactor.rdma.client.timeout=1m",
                "reactor.rdma.metrics.commands=timers",
                "reactor.rdma.webclient.enabled=true",
                "reactor.rdma.redis.enabled=true",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=7000",
                "spring.data.redis.password=example")
            .run(arguments)) {
      callCommands(context);
      describeBeans(context);
    }
  }

  private static void callCommands(ConfigurableApplicationContext context) {
    RespClient client = context.getBean(RespClient.class);
    print("price", reply(client.call("PRICE", "tea", "large")));
    print("refusal", reply(client.call("PRICE", "gold", "small")));
    print("order", reply(client.call("ORDER", "PLACE", 7, "tea", "milk")));
    print("three", reply(client.call("SHELVES", 3)));
    print("four", reply(client.call("SHELVES", 4)).startsWith("ERR") ? "refused" : "answered");
    print("name", reply(client.call("CLIENT", "GETNAME")));
    context.getBean(StringRedisTemplate.class).opsForValue().set("note", "from Spring Data");
    print("note", client.get("note").block());
  }

  private static void describeBeans(ConfigurableApplicationContext context) {
    print("port", context.getEnvironment().getProperty("local.rdma.server.port"));
    print("window", context.getBean(RdmaSettings.class).windowMemory());
    print("beans", context.getBeansOfType(RdmaClient.class).keySet());
    print("connector", context.containsBean("rdmaClientHttpConnector"));
    print("customized", serverConnections.get() > 0 && clientConnections.get() > 0);
    MeterRegistry registry = context.getBean(MeterRegistry.class);
    print(
        "timed",
        registry.get("reactor.rdma.server.commands").tag("command", "shelves").timers().size());

    Health health =
        context
            .getBean("rdmaHealthIndicator", ReactiveHealthIndicator.class)
            .health()
            .blockOptional()
            .orElseThrow();
    print("health", health.getStatus());
    new TreeMap<>(health.getDetails())
        .forEach(
            (part, fields) ->
                ((Map<?, ?>) fields)
                    .forEach((field, value) -> print("health." + part + "." + field, value)));
  }

  private static String reply(Mono<RespValue> call) {
    return call.map(
            value ->
                value instanceof RespValue.Array
                    ? value.asList().stream().map(RespValue::asString).toList().toString()
                    : value.asString())
        .onErrorResume(RespException.class, e -> Mono.justOrEmpty(e.getMessage()))
        .blockOptional(Duration.ofMinutes(1))
        .orElseThrow();
  }

  private static void print(String name, @Nullable Object value) {
    System.out.println("> " + name + "=" + value);
  }

  @Bean
  CommandSet cache() {
    return Cache.create();
  }

  @Bean
  MeterRegistry registry() {
    return new SimpleMeterRegistry();
  }

  @Bean
  RdmaServerCustomizer countAccepted() {
    return server -> server.doOnConnection(connection -> serverConnections.incrementAndGet());
  }

  @Bean
  RdmaClientCustomizer countConnected() {
    return client -> client.doOnConnected(connection -> clientConnections.incrementAndGet());
  }

  @Bean
  RespClientCustomizer clientName() {
    return builder -> builder.name("shop");
  }
}
