package io.reactorrdma.service;

import static io.reactorrdma.testing.Machine.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reactorrdma.client.resp.RespClient;
import io.reactorrdma.resp.RespException;
import io.reactorrdma.resp.RespValue;
import io.reactorrdma.server.resp.RespHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A caller whose interface is not the server's. */
@SuppressWarnings("SameNameButDifferent") // Versions of one type have one name.
class SignaturesTest {
  @RegisterExtension final Ends ends = new Ends();

  private final List<String> ran = new CopyOnWriteArrayList<>();
  private RespClient client;

  interface Served {
    record Item(String name, long cents, String note) {}

    record Price(long value) {}

    String reserve(String order, String warehouse, List<String> skus);

    String transfer(String from, String to);

    String discount(long cents);

    String greet(String name, Optional<String> greeting);

    String stock(List<Item> items);

    String price(Price price);

    String tag(Set<String> tags, int count);

    Flux<String> names();
  }

  interface Different {
    record Item(String title, long cents) {}

    record Weight(long value) {}

    String reserve(String order, List<String> skus);

    String discount(long percent);

    long greet(String name);

    String stock(List<Item> items);

    String price(Weight price);

    String tag(List<String> tags, int count);

    Mono<String> names();
  }

  interface Miscounted {
    record Item(String name, String cents) {}

    String transfer(String from);

    Mono<String> discount(long cents, Flux<String> reasons);

    String stock(List<Item> items);

    Flux<Long> names();
  }

  interface Agreeing {
    record Item(String name, int cents) {}

    Mono<String> reserve(String order, String warehouse, String... skus);

    void discount(int cents);

    Optional<String> greet(CharSequence name);

    String stock(Item[] items);

    List<String> names();
  }

  @BeforeEach
  void serve() {
    Object served =
        Proxy.newProxyInstance(
            Served.class.getClassLoader(),
            new Class<?>[] {Served.class},
            (proxy, method, arguments) -> {
              ran.add(method.getName());
              return arguments == null ? Flux.just("a", "b") : Arrays.toString(arguments);
            });
    client =
        ends.serveAndConnect(
            RespHandler.builder().include(Ends.SERVICES.serve(Served.class, (Served) served)));
  }

  @Test
  void aDifferenceIsNamedAndTheMethodDoesNotRun() {
    Different different = Ends.SERVICES.client(Different.class, client);
    Miscounted miscounted = Ends.SERVICES.client(Miscounted.class, client);

    assertRefused(
        "the caller has no parameter 'warehouse'",
        () -> different.reserve("o1", List.of("tea", "milk")));
    assertRefused(
        "is 'percent' at the caller, and 'cents' at the server", () -> different.discount(5));
    assertRefused(
        "the result is Long at the caller, and String at the server", () -> different.greet("7"));
    assertRefused(
        "'[].title' only at the caller, and '[].name' only at the server",
        () -> different.stock(List.of()));
    assertRefused(
        "'price' is Weight at the caller, and Price at",
        () -> different.price(new Different.Weight(1)));
    assertRefused(
        "'tags' is list in JSON at the caller, and set in JSON",
        () -> different.tag(List.of("a", "a"), 1));
    assertRefused(
        "the result is String at the caller, and list at", () -> different.names().block(PATIENCE));
    assertRefused("the caller has no parameter 'to'", () -> miscounted.transfer("a"));
    assertRefused(
        "only the caller has an upload",
        () -> miscounted.discount(1, Flux.empty()).block(PATIENCE));
    assertRefused(
        "'items' at '[].cents' is String at the caller", () -> miscounted.stock(List.of()));
    assertRefused(
        "the result at '[]' is Long at the caller", () -> miscounted.names().blockLast(PATIENCE));
    assertThat(ran).isEmpty();
  }

  private static void assertRefused(String difference, Supplier<?> call) {
    assertThatThrownBy(call::get)
        .isInstanceOf(RespException.class)
        .hasMessageContainingAll("was not run", difference);
  }

  @Test
  void aSignatureThatCannotBeMisreadWorksAndEachCallRunsOnce() {
    Agreeing agreeing = Ends.SERVICES.client(Agreeing.class, client);
    for (int round = 1; round <= 2; round++) {
      assertThat(agreeing.reserve("o1", "north", "tea").block(PATIENCE))
          .isEqualTo("[o1, north, [tea]]");
      agreeing.discount(5);
      assertThat(agreeing.greet("Ann")).contains("[Ann, Optional.empty]");
      assertThat(agreeing.stock(new Agreeing.Item[] {new Agreeing.Item("tea", 2)}))
          .isEqualTo("[[Item[name=tea, cents=2, note=null]]]");
      assertThat(agreeing.names()).containsExactly("a", "b");
      assertThat(ran).hasSize(5 * round);
    }
  }

  interface Waiting {
    Mono<String> await(long id);
  }

  interface WaitingForInt {
    Mono<String> await(int id);
  }

  @Test
  void aCallThatWasSentAgainWithItsSignatureCanBeCancelled() {
    Mono<String> endless =
        Mono.<String>never()
            .doFirst(() -> ran.add("started"))
            .doOnCancel(() -> ran.add("cancelled"));
    Disposable call =
        ends.connect(Ends.SERVICES, Waiting.class, id -> endless, WaitingForInt.class)
            .await(1)
            .subscribe();
    await().atMost(PATIENCE).until(() -> ran.contains("started"));
    call.dispose();

    await().atMost(PATIENCE).until(() -> ran.equals(List.of("started", "cancelled")));
  }

  @Test
  void aStockClientGoesByPosition() {
    assertThat(client.request("RESERVE", "o1", "tea", "milk").block(PATIENCE).asString())
        .isEqualTo("[o1, tea, [milk]]");
    assertThatThrownBy(() -> client.call("TRANSFER", "a").block(PATIENCE))
        .hasMessage("ERR wrong number of arguments for 'transfer' command");
  }

  @Test
  void aCallerWithoutNamesIsComparedByType() {
    assertThat(transfer("=String\n(\n=String\n(\n=String\n")).isEqualTo("[a, b]");
    assertThat(transfer("=String\n(\n=String\n(\n=Long\n")).contains("'to' is Long at the caller");
  }

  public static final class Finder {
    public String find(String sku) {
      return sku;
    }
  }

  interface Finding {
    String find(String item);
  }

  interface FindingForTenant {
    String find(@Nullable String tenant, String item);
  }

  @Test
  void aClassWithNamesOfItsOwnGoesByPlaceOnlyIfNoneCanHaveMoved() throws NoSuchMethodException {
    MethodCommand find =
        Ends.SERVICES.serve(
            "FIND", Finder.class.getMethod("find", String.class), Finder.class, new Finder());
    RespClient finder = ends.serveAndConnect(RespHandler.builder().include(find));

    assertThat(Ends.SERVICES.client(Finding.class, finder).find("tea")).isEqualTo("tea");
    assertRefused(
        "has no parameter 'sku'",
        () -> Ends.SERVICES.client(FindingForTenant.class, finder).find("acme", "tea"));
  }

  interface Form {
    String fill(String a, @Nullable String b, Optional<String> c, String d);
  }

  @Test
  void anyChoiceAndOrderOfParametersBindsByName() {
    Form form = (a, b, c, d) -> a + " " + b + " " + c.orElse(null) + " " + d;
    RespClient forms =
        ends.serveAndConnect(RespHandler.builder().include(Ends.SERVICES.serve(Form.class, form)));
    Random random = new Random(2);
    // More signatures than a server remembers.
    for (int i = 0; i < 200; i++) {
      List<String> names = new ArrayList<>(List.of("a", "b", "c", "d", "x", "y"));
      Collections.shuffle(names, random);
      names.removeIf(name -> random.nextInt(5) == 0);
      // Only the caller has x and y. They are numbers, and so cannot be taken for a rename.
      List<Object> words = new ArrayList<>(names);
      words.add(
          names.stream()
              .map(name -> "(" + name + ("xy".contains(name) ? "\n=Long\n" : "\n=String\n"))
              .collect(Collectors.joining("", "=String\n", "")));
      Mono<RespValue> call = forms.request(Map.of("sig", "x+"), "FILL", words.toArray());

      if (names.containsAll(List.of("a", "d"))) {
        assertThat(call.block(PATIENCE).asString())
            .isEqualTo(
                "a %s %s d", names.contains("b") ? "b" : null, names.contains("c") ? "c" : null);
      } else {
        assertRefused(
            "has no parameter '" + (names.contains("a") ? "d" : "a"), () -> call.block(PATIENCE));
      }
    }
  }

  @Test
  void aDamagedSignatureGetsAnErrorOfItsOwnOrAgrees() {
    String right = "=String\n(from\n=String\n(to\n=String\n";
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      StringBuilder text = new StringBuilder(right);
      for (int edits = random.nextInt(4); edits >= 0; edits--) {
        int at = random.nextInt(text.length());
        text.replace(
            at,
            Math.min(text.length(), at + random.nextInt(9)),
            "" + "\n\r\t=([*<x".charAt(random.nextInt(9)));
      }
      assertThat(transfer(text.toString()))
          .as(text.toString())
          .matches("\\[a, b]|ERR the call's signature .*|ERR TRANSFER was not run.*");
    }
  }

  private String transfer(String signature) {
    return client
        .request(Map.of("sig", "x+"), "TRANSFER", "a", "b", signature)
        .map(reply -> reply.asString())
        .onErrorResume(RespException.class, error -> Mono.just(error.getMessage()))
        .block(PATIENCE);
  }
}
