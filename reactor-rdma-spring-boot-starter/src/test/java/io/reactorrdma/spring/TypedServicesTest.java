package io.reactorrdma.spring;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.reactorrdma.client.RdmaClient;
import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.PositiveOrZero;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Two applications that share an interface. */
class TypedServicesTest {
  private static final Quote DRAFT = new Quote(UUID.randomUUID(), "tea", 5);

  @RegisterExtension final Apps apps = new Apps();

  record Quote(UUID id, @NotBlank String itemName, long cents) {}

  interface Quotes {
    @RespCommand("QUOTE")
    Mono<Quote> quote(@Valid Quote draft, @PositiveOrZero long waitMs);

    @RespCommand("QUOTES ALL")
    Flux<Quote> all(int count);

    @RespCommand("FAIL")
    Mono<String> fail(String how);

    @RespCommand("TRACE")
    String trace();
  }

  interface Named {
    @RespCommand("WHO")
    String who();
  }

  @RespController
  static class Desk implements Quotes {
    private final ObjectProvider<Tracer> tracer;
    private final Environment environment;

    Desk(ObjectProvider<Tracer> tracer, Environment environment) {
      this.tracer = tracer;
      this.environment = environment;
    }

    @Override
    public Mono<Quote> quote(Quote draft, long waitMs) {
      return Mono.just(draft).delayElement(Duration.ofMillis(waitMs));
    }

    @Override
    public Flux<Quote> all(int count) {
      return Flux.range(0, count).map(i -> DRAFT);
    }

    @Override
    public Mono<String> fail(String how) {
      return switch (how) {
        case "coded" -> Mono.error(new RespException("SOLDOUT no tea"));
        case "own" -> throw new ArithmeticException();
        case "recovered" -> Mono.error(new UnsupportedOperationException());
        default -> Mono.error(new NoSuchElementException(how));
      };
    }

    @Override
    public String trace() {
      return tracer.getObject().currentSpan().context().traceId();
    }

    /** It matches a method of an interface that this class does not implement. */
    @RespCommand("WHO")
    String who() {
      return environment.getProperty("spring.application.name");
    }

    @ExceptionHandler
    RespException own(ArithmeticException error) {
      return new RespException("MATH it does not add up");
    }

    @ExceptionHandler(UnsupportedOperationException.class)
    String recover() {
      return "a default";
    }
  }

  @ControllerAdvice
  static class Advice {
    @ExceptionHandler
    ProblemDetail missing(NoSuchElementException error) {
      return ProblemDetail.forStatusAndDetail(HttpStatus.NOT_FOUND, "no " + error.getMessage());
    }
  }

  private int serve(String... properties) {
    String[] all =
        Stream.concat(Stream.of("reactor.rdma.server.port=0"), Stream.of(properties))
            .toArray(String[]::new);
    return Apps.port(apps.full(List.of(Desk.class, Advice.class), all), "rdma.server");
  }

  private static RespClientProxyFactory factory(ConfigurableApplicationContext app) {
    return app.getBean(RespClientProxyFactory.class);
  }

  @Test
  void valuesTravelThroughTheApplicationsJacksonAndErrorsAsInAWebController() {
    String snakeCase = "spring.jackson.property-naming-strategy=SNAKE_CASE";
    int port = serve(snakeCase, "reactor.rdma.server.max-reply-elements=3");
    var caller = apps.full(List.of(), "reactor.rdma.client.port=" + port, snakeCase);
    Quotes quotes = factory(caller).createClient(Quotes.class);

    assertThat(quotes.quote(DRAFT, 1).block(PATIENCE)).isEqualTo(DRAFT);
    assertThat(quotes.all(1000).filter(DRAFT::equals).count().block(PATIENCE)).isEqualTo(1000);
    assertThat(caller.getBean(RespClient.class).call("QUOTES", "ALL", 1).block(PATIENCE).asList())
        .singleElement()
        .satisfies(reply -> assertThat(reply.asString()).contains("\"item_name\":\"tea\""));

    assertThatThrownBy(() -> quotes.quote(new Quote(DRAFT.id(), "", 1), -1).block(PATIENCE))
        .isInstanceOf(RespException.class)
        .hasMessageContainingAll("draft.itemName must not be blank", "waitMs must be");
    assertThatThrownBy(() -> quotes.fail("coded").block(PATIENCE)).hasMessage("SOLDOUT no tea");
    assertThatThrownBy(() -> quotes.fail("own").block(PATIENCE)).hasMessageStartingWith("MATH ");
    assertThatThrownBy(() -> quotes.fail("te\r\na").block(PATIENCE))
        .hasMessage("NOT_FOUND no te  a");
    assertThatThrownBy(() -> quotes.fail("recovered").block(PATIENCE)).hasMessage("ERR a default");
  }

  interface Payments {
    @RespCommand("CHARGE")
    Mono<Void> charge(String how);

    @RespCommand("RECEIPTS")
    Flux<String> receipts(String how);

    @RespCommand("NOTE")
    CharSequence note(@Nullable String text, String author);
  }

  interface Matching {
    @RespCommand("MOVE")
    String move(String source, String target);
  }

  interface Swapped {
    @RespCommand("MOVE")
    String move(String to, String from);
  }

  @RespController
  static class Till implements Payments {
    @Override
    public Mono<Void> charge(String how) {
      throw switch (how) {
        case "body" -> new IllegalStateException("declined");
        case "ok" -> new UnsupportedOperationException();
        case "empty" -> new NoSuchElementException();
        default -> new ArithmeticException("a secret");
      };
    }

    @Override
    public Flux<String> receipts(String how) {
      return Flux.just("first").concatWith(Mono.defer(() -> charge(how)).cast(String.class));
    }

    /** Callers know the interface's names, types and annotations, and not these. */
    @Override
    @SuppressWarnings("NullAway")
    public StringBuilder note(String what, String who) {
      return new StringBuilder(who + ": " + what);
    }

    @RespCommand("MOVE")
    String move(String from, String to) {
      return from + ">" + to;
    }

    @ExceptionHandler
    Map<String, String> envelope(IllegalStateException error) {
      return Map.of("error", error.getMessage());
    }

    @ExceptionHandler(UnsupportedOperationException.class)
    ResponseEntity<String> fine() {
      return ResponseEntity.ok("fine");
    }

    @ExceptionHandler(NoSuchElementException.class)
    Mono<String> nothing() {
      return Mono.empty();
    }

    @ExceptionHandler(ArithmeticException.class)
    void onlyLogs() {}
  }

  @Test
  void noHandlerMakesAFailureSucceedAndCallersGoByTheInterface() {
    int port =
        Apps.port(apps.plain(List.of(Till.class), "reactor.rdma.server.port=0"), "rdma.server");
    RespClientProxyFactory factory =
        factory(apps.plain(List.of(), "reactor.rdma.client.port=" + port));
    Payments payments = factory.createClient(Payments.class);

    Map.of(
            "body",
            "ERR {\"error\":\"declined\"}",
            "ok",
            "ERR fine",
            "empty",
            "ERR the handler of",
            "void",
            "ERR the handler of")
        .forEach(
            (how, error) -> {
              assertThatThrownBy(() -> payments.charge(how).block(PATIENCE))
                  .hasMessageStartingWith(error);
              assertThatThrownBy(() -> payments.receipts(how).blockLast(PATIENCE))
                  .hasMessageStartingWith(error);
            });
    assertThat(payments.note(null, "Ann")).isEqualTo("Ann: null");
    assertThat(factory.createClient(Matching.class).move("a", "b")).isEqualTo("a>b");
    assertThat(factory.createClient(Swapped.class).move("a", "b")).isEqualTo("b>a");
  }

  @Test
  void oneTraceSpansBothServices() {
    var caller = apps.full(List.of(), "reactor.rdma.client.port=" + serve());
    Quotes quotes = factory(caller).createClient(Quotes.class);

    Observation.createNotStarted("checkout", caller.getBean(ObservationRegistry.class))
        .observe(
            () ->
                assertThat(quotes.trace())
                    .isEqualTo(caller.getBean(Tracer.class).currentSpan().context().traceId()));
  }

  @Test
  void anApplicationHasSeveralNamedClientsEachWithSeveralAddresses() {
    String a = "127.0.0.1:" + serve("spring.application.name=a");
    String b = "127.0.0.1:" + serve("spring.application.name=b");
    RespClientProxyFactory factory =
        factory(
            apps.plain(
                List.of(),
                "reactor.rdma.clients.one.addresses=" + a,
                "reactor.rdma.clients.both.addresses=" + a + ", " + b));
    Named both = factory.createClient(Named.class, "both");

    assertThat(factory.createClient(Named.class, "one").who()).isEqualTo("a");
    await().atMost(PATIENCE).until(() -> !both.who().equals(both.who()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> factory.createClient(Named.class, "none"))
        .withMessageContainingAll("reactor.rdma.clients.none.addresses", "[both, one]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> factory.createClient(Runnable.class, "one"))
        .withMessageContainingAll("Runnable.run", "@RespCommand");
    assertThatThrownBy(() -> apps.plain(List.of(), "reactor.rdma.clients.one.adresses=" + a))
        .hasStackTraceContaining("reactor.rdma.clients.one.adresses");
  }

  static class OwnClient {
    @Bean(destroyMethod = "dispose")
    RespClient own(Environment environment) {
      int port = environment.getRequiredProperty("desk", Integer.class);
      return RespClient.builder(RdmaClient.create().port(port)).build();
    }
  }

  @Test
  void theFactoryIsABeanWheneverAClientIs() {
    int port = serve("spring.application.name=a");
    var caller = apps.full(List.of(OwnClient.class), "desk=" + port);

    assertThat(factory(caller).createClient(Named.class).who()).isEqualTo("a");
    assertThat(apps.full(List.of()).getBeansOfType(RespClientProxyFactory.class)).isEmpty();
  }
}
