package io.reactorrdma.spring.internal.server;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactorrdma.channel.TransportKind;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.Session;
import io.reactorrdma.spring.Apps;
import io.reactorrdma.spring.RespCommand;
import io.reactorrdma.spring.RespController;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class ControllersTest {
  @RegisterExtension final Apps apps = new Apps();
  private RespClient client;

  enum Colour {
    RED
  }

  @RespController
  static class Commands {
    final Sinks.One<String> gate = Sinks.one();

    @RespCommand("GREET")
    String greet(String name, Optional<String> greeting) {
      return greeting.orElse("Hello") + ", " + name;
    }

    @RespCommand("BYTES")
    byte[] bytes(byte[] value) {
      return value;
    }

    @RespCommand("NUMBERS")
    List<Object> numbers(int a, long b, double c, float d, BigDecimal e, BigInteger f) {
      return List.of(a, b, c, d, e, f);
    }

    @RespCommand("SUM")
    long sum(long... values) {
      return Arrays.stream(values).sum();
    }

    @RespCommand("COLOUR SHOW")
    Map<String, Colour> colour(String key, Colour colour) {
      return Map.of(key, colour);
    }

    @RespCommand("FIRST")
    Mono<String> first(List<String> values) {
      return Flux.fromIterable(values).next();
    }

    @RespCommand("COUNT")
    Flux<Integer> count(int to) {
      return Flux.range(1, to);
    }

    @RespCommand("FUTURE")
    CompletableFuture<Boolean> future() {
      return CompletableFuture.completedFuture(true);
    }

    @RespCommand("NOTHING")
    void nothing() {}

    @RespCommand("TRANSPORT")
    TransportKind transport(Session session) {
      return TransportKind.of(session.connection().channel());
    }

    @RespCommand(value = "SLOW", blocking = true)
    String slow() throws InterruptedException {
      Thread.sleep(1);
      return Thread.currentThread().getName();
    }

    @RespCommand(value = "AWAIT", concurrent = true)
    Mono<String> awaitGate() {
      return gate.asMono();
    }

    @RespCommand(value = "OPEN", concurrent = true)
    Mono<Void> open() {
      return Mono.fromRunnable(() -> gate.tryEmitValue("opened"));
    }

    @RespCommand("FAIL")
    String fail(String how) throws IOException {
      if (how.equals("politely")) {
        throw new RespException("NOPE not today");
      }
      throw new IOException("a secret");
    }
  }

  private void start(Class<?> bean) {
    client =
        apps.client(
            apps.plain(
                List.of(bean),
                "reactor.rdma.server.port=0",
                "reactor.rdma.server.max-reply-elements=3"));
  }

  private RespValue call(String command, Object... arguments) {
    return client.call(command, arguments).block(PATIENCE);
  }

  @Test
  void argumentsAndResultsAreConverted() {
    start(Commands.class);
    assertThat(call("TRANSPORT").asString()).isEqualTo("SHARED_MEMORY");
    assertThat(call("greet", "Zoë").asString()).isEqualTo("Hello, Zoë");
    assertThat(call("GREET", "007", "Hi").asString()).isEqualTo("Hi, 007");
    assertThat(call("BYTES", (Object) new byte[] {0, -1}).asBytes()).containsExactly(0, -1);
    assertThat(
            call("NUMBERS", -1, Long.MAX_VALUE, "1.5", "0.1", "1.10", "18446744073709551616")
                .asList())
        .containsExactly(
            RespValue.integer(-1),
            RespValue.integer(Long.MAX_VALUE),
            new RespValue.Real(1.5),
            new RespValue.Real(0.1),
            RespValue.bulk("1.10"),
            new RespValue.BigNumber("18446744073709551616"));
    assertThat(call("SUM").asLong()).isZero();
    assertThat(call("SUM", 1, 2, 3).asLong()).isEqualTo(6);
    assertThat(call("COLOUR", "SHOW", "k", "red").asMap())
        .isEqualTo(Map.of("k", RespValue.bulk("RED")));
    assertThat(call("FIRST", "a", "b").asString()).isEqualTo("a");
    assertThat(call("FIRST").isNil()).isTrue();
    assertThat(call("COUNT", 3).asList()).extracting(RespValue::asLong).containsExactly(1L, 2L, 3L);
    assertThat(call("FUTURE")).isEqualTo(new RespValue.Bool(true));
    assertThat(call("NOTHING")).isEqualTo(RespValue.ok());
  }

  @Test
  void badInputAndFailuresAreErrorRepliesAndTheConnectionGoesOn() {
    start(Commands.class);
    Map.of(
            "GREET",
            "wrong number of arguments",
            "GREET a b c",
            "wrong number of arguments",
            "SUM 1 x",
            "not an integer",
            "COUNT 2147483648",
            "not an integer",
            "NUMBERS 1 1 nan 1 1 1",
            "not a valid float",
            "NUMBERS 1 1 1 1 1e999999999 1",
            "not a valid decimal",
            "NUMBERS 1 1 1 1 1 " + "9".repeat(2000),
            "out of range",
            "COLOUR SHOW k blue",
            "no constant 'blue'",
            "COUNT 2000000000",
            "more than 3 elements",
            "FAIL politely",
            "NOPE not today")
        .forEach(
            (line, error) -> {
              String[] words = line.split(" ", -1);
              Object[] arguments = Arrays.copyOfRange(words, 1, words.length, Object[].class);
              assertThatThrownBy(() -> call(words[0], arguments))
                  .isInstanceOf(RespException.class)
                  .hasMessageContaining(error);
            });
    assertThatThrownBy(() -> call("FAIL", "badly"))
        .isInstanceOf(RespException.class)
        .hasMessageNotContaining("secret");
    assertThat(call("PING").asString()).isEqualTo("PONG");
  }

  @Test
  void blockingMethodsLeaveTheLoopAndConcurrentOnesOverlap() {
    start(Commands.class);
    assertThat(call("SLOW").asString()).startsWith("reactor-rdma-blocking");
    assertThat(
            Flux.mergeSequential(client.call("AWAIT"), client.call("OPEN"))
                .map(RespValue::asString)
                .collectList()
                .block(PATIENCE))
        .containsExactly("opened", "OK");
  }

  static class Advised {
    @Bean
    Commands commands() {
      ProxyFactory proxy = new ProxyFactory(new Commands());
      proxy.addAdvice(
          (MethodInterceptor)
              call ->
                  call.getMethod().getName().equals("greet")
                      ? call.proceed() + "!"
                      : call.proceed());
      return (Commands) proxy.getProxy();
    }
  }

  @Test
  void aProxysAdviceApplies() {
    start(Advised.class);
    assertThat(call("GREET", "you").asString()).isEqualTo("Hello, you!");
  }

  @RespController
  static class BadParameter {
    @RespCommand("X")
    void x(Thread thread) {}
  }

  @RespController
  static class BadResult {
    @RespCommand("X")
    Mono<List<Thread>> x() {
      return Mono.empty();
    }
  }

  @RespController
  static class Twice {
    @RespCommand("X")
    void x() {}

    @RespCommand("x")
    void x(String other) {}
  }

  @Test
  void aMethodThatCannotBeServedFailsTheStartAndIsNamed() {
    Map.of(
            BadParameter.class, "Parameter 'thread' cannot travel",
            BadResult.class, "result cannot travel. A java.lang.Thread",
            Twice.class, "already a route")
        .forEach(
            (controller, why) ->
                assertThatThrownBy(() -> start(controller))
                    .hasMessageContainingAll(controller.getName() + ".x", why));
  }
}
